// Coordinates arrive as fractions of the picture; `size` is the picture's size on the page.

import { colourOf } from "../format.js";

const INK = "#0b1016";
const ZONE = "#5eead4";
const LINE = "#fcd34d";

function outline(pen, size, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x * size.width, y * size.height);
}

function label(pen, size, text, x, y, ground, ink) {
  const width = pen.measureText(text).width + 10;
  const left = Math.max(0, Math.min(x, size.width - width));
  const top = Math.max(0, Math.min(y - 18, size.height - 16));
  pen.fillStyle = ground;
  pen.beginPath();
  pen.roundRect(left, top, width, 16, 4);
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, left + 5, top + 8.5);
}

export function drawPlaces(pen, size, { zones, lines }, occupancy) {
  const name = (text, points, colour) => {
    const [x, y] = points.reduce((highest, point) => (point[1] < highest[1] ? point : highest));
    label(pen, size, text, x * size.width, y * size.height, `${INK}c0`, colour);
  };
  for (const [zone, corners] of Object.entries(zones)) {
    outline(pen, size, corners);
    pen.closePath();
    Object.assign(pen, { fillStyle: `${ZONE}22`, strokeStyle: `${ZONE}c0`, lineWidth: 1.5 });
    pen.fill();
    pen.stroke();
    name(`${zone} · ${occupancy.get(zone) ?? 0}`, corners, ZONE);
  }
  for (const [line, ends] of Object.entries(lines)) {
    outline(pen, size, ends);
    Object.assign(pen, { strokeStyle: LINE, lineWidth: 2 });
    pen.stroke();
    name(line, ends, LINE);
  }
}

export function drawTrail(pen, size, { identity }, steps, now, lifetime) {
  Object.assign(pen, { strokeStyle: colourOf(identity), lineWidth: 3 });
  for (let index = 1; index < steps.length; index++) {
    const [from, to] = [steps[index - 1], steps[index]];
    pen.globalAlpha = Math.max(0, 1 - (now - from.time) / lifetime);
    outline(pen, size, [
      [from.x, from.y],
      [to.x, to.y],
    ]);
    pen.stroke();
  }
  pen.globalAlpha = 1;
}

/** A hidden person's box is a prediction, and is dashed. */
export function drawTarget(pen, size, { identity, occluded, box: [left, top, right, bottom] }) {
  const colour = colourOf(identity);
  const [x, y] = [left * size.width, top * size.height];
  pen.setLineDash(occluded ? [5, 5] : []);
  pen.beginPath();
  pen.roundRect(x, y, (right - left) * size.width, (bottom - top) * size.height, 4);
  Object.assign(pen, { strokeStyle: `${INK}70`, lineWidth: 4 }).stroke();
  Object.assign(pen, { strokeStyle: colour, lineWidth: 2 }).stroke();
  pen.setLineDash([]);
  const name = identity ? String(identity) : "?";
  if (occluded) label(pen, size, `${name} hidden`, x - 1, y, `${INK}c0`, colour);
  else label(pen, size, name, x - 1, y, colour, INK);
}
