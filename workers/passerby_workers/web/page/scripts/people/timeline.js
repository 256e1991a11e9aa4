import { h, percent } from "../dom.js";
import { clock, duration } from "../format.js";

/** A lane per camera, and a numbered bar per visit. `now` ends the visits that are still open. */
export function timeline(visits, now) {
  const spans = visits.map((visit, index) => {
    const start = Date.parse(visit.start);
    return { visit, number: index + 1, start, end: visit.end ? Date.parse(visit.end) : Math.max(now, start) };
  });
  const first = spans[0].start;
  const length = spans.reduce((longest, span) => Math.max(longest, span.end - first), 1000);
  const bar = ({ visit, number, start, end }) => {
    const style = { "--start": percent((start - first) / length), width: percent((end - start) / length) };
    const title = `${clock(start)}, ${duration((end - start) / 1000)}`;
    return h(visit.end ? "span.stay" : "span.stay.open", { style, title }, String(number));
  };
  const lanes = [...Map.groupBy(spans, (span) => span.visit.camera)].map(([camera, stays]) => [
    h("span.camera", { title: camera }, camera),
    h("div.lane", {}, stays.map(bar)),
  ]);
  const axis = h(
    "div.axis",
    {},
    [0, 0.5, 1].map((share) => h("span", {}, clock(first + share * length))),
  );
  return h("div.timeline", { role: "img", "aria-label": "The visits listed below, on a timeline" }, lanes, axis);
}
