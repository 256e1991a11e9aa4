import { empty, svg } from "../dom.js";
import { duration } from "../format.js";

const MARGIN = 52;
const RADIUS = 13;
const BOW = 0.16;
const LONGEST_LABEL = 16;

/** Linked cameras pull together and all push apart. It starts from a circle, so one graph always looks the same. */
function layOut(count, pairs) {
  const places = Array.from({ length: count }, (_, index) => {
    const angle = (2 * Math.PI * (index + 0.5)) / count + Math.PI / 2;
    return { x: Math.sqrt(count) * Math.cos(angle), y: Math.sqrt(count) * Math.sin(angle) };
  });
  for (let heat = 0.3; heat > 0.002; heat *= 0.97) {
    for (const [index, place] of places.entries()) {
      const force = { x: -0.3 * place.x, y: -0.3 * place.y };
      for (const [otherIndex, other] of places.entries()) {
        const [dx, dy] = [place.x - other.x, place.y - other.y];
        const distance = Math.hypot(dx, dy) || 1;
        const strength = 1 / distance ** 2 - (pairs.has(`${index} ${otherIndex}`) ? distance : 0);
        force.x += dx * strength;
        force.y += dy * strength;
      }
      place.step = [force.x, force.y].map((part) => (heat * part) / Math.max(Math.hypot(force.x, force.y), 1));
    }
    for (const place of places) [place.x, place.y] = [place.x + place.step[0], place.y + place.step[1]];
  }
  return places;
}

function fit(places, width, height) {
  const scaled = (axis, room) => {
    const values = places.map((place) => place[axis]);
    const [low, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    return values.map((value) => MARGIN + (room - 2 * MARGIN) * (span > 0.01 ? (value - low) / span : 0.5));
  };
  const [xs, ys] = [scaled("x", width), scaled("y", height)];
  return xs.map((x, index) => ({ x, y: ys[index] }));
}

/** A bowed arrow, so that the two directions of one link lie side by side. */
function flow(from, to, trips, busiest) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const bow = Math.min(BOW, 44 / Math.hypot(dx, dy));
  const bend = { x: from.x + dx / 2 - bow * dy, y: from.y + dy / 2 + bow * dx };
  const short = (end, gap) => {
    const share = gap / Math.hypot(bend.x - end.x, bend.y - end.y);
    return `${end.x + share * (bend.x - end.x)} ${end.y + share * (bend.y - end.y)}`;
  };
  const d = `M${short(from, RADIUS + 6)} Q${bend.x} ${bend.y} ${short(to, RADIUS + 14)}`;
  const width = 1.5 + (3.5 * trips) / busiest;
  return [
    svg("path", { class: trips ? "flow" : "flow unused", d, "stroke-width": width, "marker-end": "url(#tip)" }),
    svg("text", { class: "trips", x: from.x + dx / 2 - 0.8 * bow * dy, y: from.y + dy / 2 + 0.8 * bow * dx }, `${trips}`),
  ];
}

export function cameraGraph(cameras, allLinks, width) {
  if (!cameras.length) return empty("No cameras yet.");
  const height = Math.round(Math.max(280, 100 * Math.sqrt(cameras.length)));
  const indexOf = new Map(cameras.map(({ name }, index) => [name, index]));
  const links = allLinks
    .filter(({ between }) => between.every((name) => indexOf.has(name)))
    .map((link) => ({ ...link, ends: link.between.map((name) => indexOf.get(name)) }));
  const pairs = new Set(links.flatMap(({ ends: [a, b] }) => [`${a} ${b}`, `${b} ${a}`]));
  const places = fit(layOut(cameras.length, pairs), width, height);
  const busiest = Math.max(1, ...links.flatMap((link) => link.trips));

  const edge = ({ ends, trips, typical_s, overlap }) => {
    const [a, b] = ends.map((index) => places[index]);
    const travel = overlap ? "overlap" : typical_s == null ? "" : duration(typical_s);
    const middle = { class: "travel", x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
    return [flow(a, b, trips[0], busiest), flow(b, a, trips[1], busiest), svg("text", middle, travel)];
  };
  const node = ({ name, online }, index) => {
    const { x, y } = places[index];
    const letters = [...name];
    const label = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : name;
    return svg(
      "g",
      { class: online ? "node" : "node offline" },
      svg("title", {}, online ? name : `${name} (offline)`),
      svg("circle", { cx: x, cy: y, r: RADIUS }),
      svg("text", { x, y: y + (y < height / 2 ? -1 : 1) * (RADIUS + 14) }, label),
    );
  };
  const size = { markerWidth: 11, markerHeight: 11, markerUnits: "userSpaceOnUse" };
  const tip = svg("marker", { id: "tip", refX: 2, refY: 5.5, orient: "auto", ...size }, svg("path", { d: "M0 0 11 5.5 0 11z" }));
  const label = "The cameras, and the flows between them that the table lists";
  return svg("svg", { class: "graph", width, height, role: "img", "aria-label": label }, tip, links.map(edge), cameras.map(node));
}
