import { address, poll } from "../api.js";
import { toast } from "../dialogs.js";
import { button, h, put, refill } from "../dom.js";
import { Board } from "./board.js";
import { KINDS, placesOf, shapesOf } from "./shapes.js";

// Drawings that are not saved yet, by camera, so that looking at another view does not lose them.
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

const KEYS = "By keyboard: arrows aim, Space places a point, Enter finishes, Escape cancels.";

export const forgetDraft = (name) => drafts.delete(name);

function hintFor(draft) {
  if (!draft) return "Choose what to draw, or drag a point to move it.";
  const how = draft.kind === "lines" ? "Click its two ends." : "Click each corner, then the first again.";
  return `${KINDS[draft.kind].purpose} ${how} ${KEYS}`;
}

function unusedName(shapes, kind) {
  const names = shapes.map((shape) => shape.name);
  const candidates = [null, ...names].map((_, index) => `${KINDS[kind].label.toLowerCase()} ${index + 1}`);
  return candidates.find((name) => !names.includes(name));
}

/** Draws a camera's zones, lines, ignore regions and masks. Nothing reaches `save` until the button is pressed. */
export function placesEditor(camera, save, signal) {
  const shapes = drafts.get(camera.name) ?? shapesOf(camera);
  const tools = h("div.actions");
  const hint = h("p.muted", { id: "drawing-hint", "aria-live": "polite" });
  const list = h("ul.shapes");
  const discard = button("quiet", "Discard", () => {
    shapes.splice(0, Infinity, ...shapesOf(saved));
    setChanged(false);
    refresh();
  });
  const unsaved = h(
    "div.actions",
    { hidden: !drafts.has(camera.name) },
    discard,
    h("span.badge.warn", {}, "Not saved yet"),
  );
  const touch = () => setChanged(true);
  let saved = camera;
  const board = new Board(shapes, touch, (shape) => {
    if (shape)
      edit(() => shapes.push({ ...shape, name: KINDS[shape.kind].named ? unusedName(shapes, shape.kind) : null }));
    else refresh();
    const name = shape && list.lastChild.querySelector("input");
    name?.focus({ preventScroll: true });
    name?.select();
  });

  function setChanged(changed) {
    unsaved.hidden = !changed;
    drafts[changed ? "set" : "delete"](camera.name, shapes);
  }

  function edit(change) {
    change();
    touch();
    refresh();
  }

  function row(shape, index) {
    const { label, named } = KINDS[shape.kind];
    const rename = ({ target }) => ((shape.name = target.value.trim()), touch(), board.redraw());
    const name = { value: shape.name, "aria-label": `${label} name`, required: true, maxlength: 64, oninput: rename };
    const action = (text, change) => {
      return button("quiet", text, () => edit(change), {
        "aria-label": `${text} ${shape.name ?? label}`,
        "data-key": text + index,
      });
    };
    return h(
      `li.${shape.kind}`,
      {},
      h("span.kind", {}, label),
      named && h("input", name),
      shape.kind === "lines" && action("Flip", () => shape.points.reverse()),
      action("Delete", () => shapes.splice(index, 1)),
    );
  }

  function refresh() {
    const tool = ([kind, { label }]) => {
      const attributes = { "aria-pressed": String(board.draft?.kind === kind), "data-key": kind };
      return button(`plain.tool.${kind}`, label, () => (board.begin(kind), refresh()), attributes);
    };
    const finish = board.draft && board.draft.kind !== "lines" && button("primary", "Finish", () => board.end(true));
    refill(
      tools,
      Object.entries(KINDS).map(tool),
      finish,
      board.draft && button("quiet", "Cancel", () => board.end(false)),
    );
    refill(list, shapes.map(row));
    put(hint, hintFor(board.draft));
    board.redraw();
  }

  async function submit(event) {
    event.preventDefault();
    const twin = shapes.find((a) => a.name && shapes.some((b) => a !== b && a.kind === b.kind && a.name === b.name));
    if (twin) return toast(`Two ${twin.kind} are called ${twin.name}.`, "failed");
    const places = structuredClone(placesOf(shapes));
    await save(places);
    saved = places;
    setChanged(false);
  }

  poll(2, signal, async () => {
    const next = h("img", { src: address("snapshot", { camera: camera.name, width: 1280, at: Date.now() }) });
    const arrived = await next.decode().then(
      () => true,
      () => false,
    );
    if (arrived) board.picture.src = next.src;
    board.element.classList.toggle("blind", !arrived);
  });
  refresh();
  const actions = h("div.actions", {}, h("button.primary", {}, "Save drawing"), unsaved);
  return h("form.editor", { onsubmit: submit }, tools, board.element, hint, list, actions);
}
