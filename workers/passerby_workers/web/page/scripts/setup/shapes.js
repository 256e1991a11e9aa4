// A camera's places as one list of `{ kind, name, points }`, and how each is drawn over the picture.

import { h, percent, svg } from "../dom.js";

export const KINDS = {
  lines: { label: "Line", named: true, purpose: "Counts feet that cross it. The arrow points in." },
  zones: { label: "Zone", named: true, purpose: "Counts and times people whose feet are in it." },
  ignore: { label: "Ignore region", purpose: "Nobody is detected here: for posters and mirrors." },
  masks: { label: "Privacy mask", purpose: "These pixels are blanked before anything looks at them." },
};

export function shapesOf(camera) {
  return Object.entries(KINDS).flatMap(([kind, { named }]) =>
    Object.entries(camera[kind]).map(([name, points]) => ({ kind, name: named ? name : null, points: [...points] })),
  );
}

export function placesOf(shapes) {
  const places = Object.entries(KINDS).map(([kind, { named }]) => {
    const own = shapes.filter((shape) => shape.kind === kind);
    return [
      kind,
      named ? Object.fromEntries(own.map(({ name, points }) => [name, points])) : own.map(({ points }) => points),
    ];
  });
  return Object.fromEntries(places);
}

/** `theirs`, with what was added and removed between `base` and `mine`. A shape that both changed is there twice. */
export function merged(base, mine, theirs) {
  const text = ({ kind, name, points }) => JSON.stringify([kind, name, points]);
  const within = (shapes) => (shape) => shapes.some((other) => text(other) === text(shape));
  const kept = mine.filter((shape) => within(theirs)(shape) || !within(base)(shape));
  return [...kept, ...theirs.filter((shape) => !within(base)(shape) && !within(mine)(shape))];
}

export const placed = ([x, y]) => ({ left: percent(x), top: percent(y) });

export function outline({ kind, points }, closed) {
  return svg(closed && kind !== "lines" ? "polygon" : "polyline", { class: kind, points: points.join(" ") });
}

/** The name, and for a line an arrow to the right of someone who walks along it. `aspect` is width over height. */
export function marks({ kind, name, points }, aspect) {
  const centre = [0, 1].map((axis) => points.reduce((total, point) => total + point[axis], 0) / points.length);
  if (kind !== "lines") return h(`span.tag.${kind}`, { style: placed(centre) }, name ?? KINDS[kind].label);
  const [[ax, ay], [bx, by]] = points;
  const turn = `${Math.atan2(by - ay, (bx - ax) * aspect)}rad`;
  return [
    h("span.arrow", { style: { ...placed(centre), "--turn": turn } }),
    h("span.tag.lines", { style: placed([ax + (bx - ax) / 5, ay + (by - ay) / 5]) }, name),
  ];
}
