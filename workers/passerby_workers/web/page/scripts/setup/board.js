// The picture that shapes are drawn on, by pointer or by keyboard.

import { h, put, setStyle, svg } from "../dom.js";
import { KINDS, marks, outline, placed } from "./shapes.js";

const SNAP = 0.012;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const tidy = (value, snap = 0) => (value <= snap ? 0 : value >= 1 - snap ? 1 : Math.round(1000 * value) / 1000);

/** Where an arrow key moves a point, or null for any other key. Shift makes the step fine. */
function nudged(point, event) {
  const step = ARROWS[event.key];
  if (!step) return null;
  event.preventDefault();
  return point.map((value, axis) => tidy(value + step[axis] * (event.shiftKey ? 0.002 : 0.02)));
}

export class Board {
  /** The shape being drawn, or null. */
  draft = null;
  picture = h("img", { alt: "", draggable: "false", onload: () => this.#paint() });
  #outlines = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  #marks = h("div.marks");
  #handles = h("div");
  #crosshair = h("span.crosshair");
  #cursor = [0.5, 0.5];
  #aspect = 16 / 9;

  /** `onMove` is called when a corner moves, and `onDraftEnd` with the finished shape, or null if it was given up. */
  constructor(shapes, onMove, onDraftEnd) {
    Object.assign(this, { shapes, onMove, onDraftEnd });
    const attributes = {
      tabindex: 0,
      role: "application",
      "aria-label": "The camera's picture",
      "aria-describedby": "drawing-hint",
      onpointermove: (event) => this.draft && this.#aim(this.#pointAt(event)),
      onclick: (event) => this.draft && this.#place(this.#pointAt(event)),
      onkeydown: (event) => this.draft && this.#press(event),
    };
    this.element = h(
      "div.board",
      attributes,
      this.picture,
      this.#outlines,
      this.#marks,
      this.#handles,
      this.#crosshair,
    );
    this.redraw();
  }

  begin(kind) {
    this.draft = { kind, points: [] };
    this.redraw();
    this.#aim([0.5, 0.5]);
    this.element.focus();
  }

  end(keep) {
    if (keep && this.draft.points.length < (this.draft.kind === "lines" ? 2 : 3)) return;
    const shape = keep ? this.draft : null;
    this.draft = null;
    this.onDraftEnd(shape);
  }

  redraw() {
    this.element.classList.toggle("drawing", this.draft !== null);
    const handles = (shape) => shape.points.map((_, index) => this.#handle(shape, index));
    const corner = (point) => h(`span.handle.${this.draft.kind}`, { style: placed(point) });
    put(this.#handles, this.draft ? this.draft.points.map(corner) : this.shapes.map(handles));
    this.#paint();
  }

  #paint() {
    const aspect = (this.#aspect = this.picture.naturalWidth / this.picture.naturalHeight || this.#aspect);
    setStyle(this.element, { "--aspect": aspect });
    const draft = this.draft && outline({ ...this.draft, points: [...this.draft.points, this.#cursor] }, false);
    put(
      this.#outlines,
      this.shapes.map((shape) => outline(shape, true)),
      draft,
    );
    put(
      this.#marks,
      this.shapes.map((shape) => marks(shape, aspect)),
    );
  }

  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [tidy((clientX - left) / width, SNAP), tidy((clientY - top) / height, SNAP)];
  }

  #aim(point) {
    this.#cursor = point;
    setStyle(this.#crosshair, placed(point));
    this.#paint();
  }

  /** A click on the first corner closes a shape, and so does a double click. */
  #place(point) {
    const { kind, points } = this.draft;
    const isAt = (other) => other && Math.hypot(point[0] - other[0], point[1] - other[1]) < 1.5 * SNAP;
    if (isAt(points[0]) || isAt(points.at(-1))) return this.end(true);
    points.push(point);
    this.#cursor = point;
    if (kind === "lines" && points.length === 2) this.end(true);
    else this.redraw();
  }

  #press(event) {
    const moved = nudged(this.#cursor, event);
    const action = new Map([
      [" ", () => this.#place(this.#cursor)],
      ["Enter", () => this.end(true)],
      ["Escape", () => this.end(false)],
      ["Backspace", () => (this.draft.points.pop(), this.redraw())],
    ]).get(event.key);
    if (moved) this.#aim(moved);
    if (!action) return;
    event.preventDefault();
    action();
  }

  #handle(shape, index) {
    const move = (point) => {
      if (!point) return;
      shape.points[index] = point;
      setStyle(handle, placed(point));
      this.#paint();
      this.onMove();
    };
    const handle = h(`button.handle.${shape.kind}`, {
      type: "button",
      style: placed(shape.points[index]),
      "aria-label": `Point ${index + 1} of ${shape.name ?? KINDS[shape.kind].label}. Arrow keys move it.`,
      onpointerdown: (event) => handle.setPointerCapture(event.pointerId),
      onpointermove: (event) => handle.hasPointerCapture(event.pointerId) && move(this.#pointAt(event)),
      onkeydown: (event) => move(nudged(shape.points[index], event)),
    });
    return handle;
  }
}
