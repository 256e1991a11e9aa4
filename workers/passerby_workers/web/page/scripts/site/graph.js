import { empty, h, svg } from "../dom.js";
import { duration } from "../format.js";
import { layOut } from "./layout.js";

const MARGIN = 52;
const RADIUS = 13;
const HOP = 125;
const BOW = 0.35;
const LONGEST_LABEL = 16;

/** Lengthwise across the page where it fits, and otherwise down it. */
function arrange(count, pairs, room) {
  const { places, length, breadth } = layOut(count, pairs);
  const needed = (hops) => Math.round(2 * MARGIN + HOP * hops);
  const across = needed(length) <= room || length < 1.3 * breadth;
  const width = Math.max(room, needed(across ? length : breadth));
  const height = Math.max(240, needed(across ? breadth : length));
  const onPage = (x, y) => ({ x: MARGIN + (width - 2 * MARGIN) * x, y: MARGIN + (height - 2 * MARGIN) * y });
  return { width, height, places: places.map(({ x, y }) => (across ? onPage(x, y) : onPage(y, x))) };
}

/** A bowed arrow, so that the two directions of one link lie side by side. */
function flow(from, to, trips, busiest) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const bow = Math.min(BOW, 52 / Math.hypot(dx, dy));
  const bend = { x: from.x + dx / 2 - bow * dy, y: from.y + dy / 2 + bow * dx };
  const short = (end, gap) => {
    const share = gap / Math.hypot(bend.x - end.x, bend.y - end.y);
    return `${end.x + share * (bend.x - end.x)} ${end.y + share * (bend.y - end.y)}`;
  };
  const d = `M${short(from, RADIUS + 6)} Q${bend.x} ${bend.y} ${short(to, RADIUS + 14)}`;
  // A third of the way along, clear of the travel time in the middle.
  const onCurve = (axis) => (4 * from[axis] + 4 * bend[axis] + to[axis]) / 9;
  const width = 1.5 + (3.5 * trips) / busiest;
  return [
    svg("path", { class: trips ? "flow" : "flow unused", d, "stroke-width": width, "marker-end": "url(#tip)" }),
    svg("text", { class: "trips", x: onCurve("x"), y: onCurve("y") }, `${trips}`),
  ];
}

function drawing(cameras, namedLinks, room) {
  const indexOf = new Map(cameras.map(({ name }, index) => [name, index]));
  const links = namedLinks.map((link) => ({ ...link, ends: link.between.map((name) => indexOf.get(name)) }));
  const { width, height, places } = arrange(
    cameras.length,
    links.map((link) => link.ends),
    room,
  );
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
  const tip = svg(
    "marker",
    { id: "tip", refX: 2, refY: 5.5, orient: "auto", ...size },
    svg("path", { d: "M0 0 11 5.5 0 11z" }),
  );
  const label = "The cameras, and the flows between them that the table lists";
  return svg(
    "svg",
    { class: "graph", width, height, role: "img", "aria-label": label },
    tip,
    links.map(edge),
    cameras.map(node),
  );
}

export function cameraGraph(cameras, allLinks, room) {
  const names = new Set(cameras.map(({ name }) => name));
  const links = allLinks.filter(({ between }) => between.every((name) => names.has(name)));
  const linked = new Set(links.flatMap(({ between }) => between));
  const [joined, alone] = [true, false].map((wanted) => cameras.filter(({ name }) => linked.has(name) === wanted));
  return [
    links.length ? drawing(joined, links, room) : empty("The graph grows as people walk between cameras."),
    alone.length > 0 && h("p.muted", {}, `Not linked yet: ${alone.map(({ name }) => name).join(", ")}`),
  ];
}
