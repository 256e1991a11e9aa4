import { get, poll } from "../api.js";
import { button, card, empty, h, put, refill, table } from "../dom.js";
import { duration } from "../format.js";
import { barChart, sum } from "./chart.js";
import { cameraGraph } from "./graph.js";
import { healthOf } from "./health.js";

const PERIODS = [
  { name: "Hour", steps: 60, step_s: 60 },
  { name: "Day", steps: 24, step_s: 3600 },
  { name: "Week", steps: 56, step_s: 3 * 3600 },
  { name: "Month", steps: 30, step_s: 24 * 3600 },
];
const LATEST_DATA_MS = 10 * 60_000;
const OLD_STEPS_KEPT_MS = 30_000;
let period = PERIODS[0];

const total = (values) => sum(values).toLocaleString();
const figure = (label, value) =>
  h("div.card.figure", {}, h("span", {}, label), h("strong", {}, value.toLocaleString()));

/** Each link's trips as the counts have them, which follow corrections, and then any other pair that has trips. */
function withFlows(links, tallies, cameras) {
  const pairOf = (names) => JSON.stringify(names.toSorted());
  const flows = new Map(links.map((link) => [pairOf(link.between), { ...link, trips: [0, 0] }]));
  const names = new Set(cameras.map(({ name }) => name));
  for (const { type, place, camera, total } of tallies) {
    if (type !== "identity.moved" || place === camera || !names.has(place) || !names.has(camera)) continue;
    const between = [place, camera].toSorted();
    if (!flows.has(pairOf(between))) flows.set(pairOf(between), { between, trips: [0, 0] });
    const flow = flows.get(pairOf(between));
    flow.trips[flow.between.indexOf(place)] += total;
  }
  return [...flows.values()];
}

function linkTable(links) {
  if (!links.length) return empty("Nobody has gone from one camera to another yet.");
  const row = ({ between: [a, b], trips, typical_s, overlap, declared }) => [
    [`${a} ↔ ${b} `, declared && h("span.badge", {}, "Declared")],
    String(trips[0]),
    String(trips[1]),
    overlap ? "Overlap" : typical_s == null ? "–" : duration(typical_s),
  ];
  const byName = (a, b) => String(a.between).localeCompare(String(b.between), [], { numeric: true });
  return table(["Cameras", "There", "Back", "Travel"], links.toSorted(byName).map(row));
}

function placeCards({ name, lines, zones, occupancy }, series, times) {
  const titled = (place, facts, ...charts) => card([place, h("small", {}, name)], h("p.muted", {}, facts), charts);
  const lineCard = (place) => {
    const [inward, outward] = ["in", "out"].map((direction) => series({ camera: name, place, direction }));
    const bars = [
      { name: "In", values: inward },
      { name: "Out", values: outward },
    ];
    return titled(place, `${total(inward)} in · ${total(outward)} out`, barChart(times, bars));
  };
  const zoneCard = (place) => {
    const entries = series({ camera: name, place, type: "zone.entered" });
    const [exits, seconds] = ["total", "seconds"].map((key) => series({ camera: name, place, type: "zone.left" }, key));
    const dwell = seconds.map((spent, index) => spent / (exits[index] || 1));
    const mean = sum(exits) ? ` · ${duration(sum(seconds) / sum(exits))} mean dwell` : "";
    return titled(
      place,
      `${occupancy[place]} now · ${total(entries)} entered${mean}`,
      barChart(times, [{ name: "Entries", values: entries }]),
      barChart(times, [{ name: "Mean dwell", values: dwell }], duration),
    );
  };
  return [...Object.keys(lines).map(lineCard), ...Object.keys(zones).map(zoneCard)];
}

export async function showSite(root, { signal }) {
  const choices = h("div.segments", { role: "group", "aria-label": "Period" });
  const [figures, graph, links, health, charts] = ["div.figures", "div.map", "div", "div", "div.charts"].map((tag) =>
    h(tag),
  );
  const heading = h("div.heading", {}, h("h1", {}, "Site"), choices);
  const beside = h("div.pane", {}, card("Flows and travel times", links), card("Health", health));
  put(root, heading, figures, h("div.halves", {}, card("Camera graph", graph), beside), charts);
  let known = { tallies: [] };
  const zone = 60_000 * new Date().getTimezoneOffset();

  async function refresh() {
    const asked = period;
    const step = 1000 * asked.step_s;
    const stepAt = (time) => Math.floor((time - zone) / step) * step + zone; // days begin at local midnight
    const first = stepAt(Date.now()) - (asked.steps - 1) * step;
    const times = Array.from({ length: asked.steps }, (_, index) => first + index * step);
    // A month is costly to add up, so steps that are over, which only a correction changes, are asked for less often.
    const recent = known.period === asked && Date.now() - known.wholeAt < OLD_STEPS_KEPT_MS;
    const since = recent ? Math.max(known.settledBefore, first) : first;
    const query = { since: new Date(since).toISOString(), step_s: asked.step_s };
    const questions = [get("cameras"), get("topology"), get("counts", query), get("status")];
    const [cameras, topology, fresh, status] = await Promise.all(questions);
    if (asked !== period) return;
    const kept = known.tallies.filter(({ start }) => Date.parse(start) >= first && Date.parse(start) < since);
    const tallies = [...kept, ...fresh];
    const wholeAt = recent ? known.wholeAt : Date.now();
    known = { period: asked, tallies, wholeAt, settledBefore: stepAt(Date.now() - LATEST_DATA_MS) };

    const series = (filter, key = "total") => {
      const [values, wanted] = [times.map(() => 0), Object.entries(filter)];
      for (const tally of tallies.filter((each) => wanted.every(([name, value]) => each[name] === value))) {
        values[Math.min((Date.parse(tally.start) - first) / step, asked.steps - 1)] += tally[key];
      }
      return values;
    };
    const [people, handOffs, crossings] = ["identity.new", "identity.moved", "line.crossed"].map((type) =>
      series({ type }),
    );
    const choice = (each) => {
      const attributes = { "aria-pressed": String(each === period), "data-key": each.name };
      return button("segment", each.name, () => ((period = each), refresh()), attributes);
    };
    refill(choices, PERIODS.map(choice));
    put(
      figures,
      figure("New people", sum(people)),
      figure("Seen again", sum(handOffs)),
      figure("Line crossings", sum(crossings)),
      figure("Cameras online", `${cameras.filter((camera) => camera.online).length} of ${cameras.length}`),
    );
    const flows = withFlows(topology.links, tallies, cameras);
    const linked = flows.slice(0, topology.links.length); // every stray pair would hide the site's shape
    put(graph, cameraGraph(cameras, linked, graph.clientWidth));
    if (!links.contains(document.activeElement)) put(links, linkTable(flows));
    put(health, healthOf(status));
    const places = cameras.flatMap((camera) => placeCards(camera, series, times));
    const hint = card(
      "Counts and dwell",
      empty(h("a", { href: "#/setup" }, "Draw a line or a zone"), " to count here."),
    );
    const bars = [
      { name: "New", values: people },
      { name: "Seen again", values: handOffs },
    ];
    put(
      charts,
      card("People", h("p.muted", {}, "On all cameras"), barChart(times, bars)),
      places.length ? places : hint,
    );
  }

  await poll(3, signal, refresh);
}
