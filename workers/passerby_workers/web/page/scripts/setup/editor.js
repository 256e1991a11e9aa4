import { address, poll } from "../api.js";
import { toast } from "../dialogs.js";
import { button, h, put, refill } from "../dom.js";
import { Board } from "./board.js";
import { KINDS, merged, placesOf, shapesOf } from "./shapes.js";

// Unsaved drawings and what they began from, by camera, so that looking at another view does not lose them.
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
export function placesEditor(stored, save, signal) {
  const camera = stored.now;
  const drawing = drafts.get(camera.name) ?? { base: shapesOf(camera), shapes: shapesOf(camera) };
  const { shapes } = drawing;
  const tools = h("div.actions");
  const hint = h("p.muted", { id: "drawing-hint", "aria-live": "polite" });
  const list = h("ul.shapes");
  const discard = button("quiet", "Discard", () => {
    shapes.splice(0, Infinity, ...shapesOf(stored.now));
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
    drafts[changed ? "set" : "delete"](camera.name, drawing);
  }

  /** Take in what was saved meanwhile, here or elsewhere, and keep what is not saved yet. */
  function catchUp() {
    shapes.splice(0, Infinity, ...merged(drawing.base, shapes, shapesOf(stored.now)));
    drawing.base = shapesOf(stored.now);
    refresh();
  }

  /** A shape that has enough points counts without being closed. */
  function begin(kind) {
    if (board.draft) board.end(true);
    board.begin(kind);
    refresh();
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
      return button(`plain.tool.${kind}`, label, () => begin(kind), attributes);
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
    if (board.draft) board.end(board.draft.points.length > 0);
    if (board.draft) {
      const unfinished = KINDS[board.draft.kind].label.toLowerCase();
      return toast(`Nothing was saved: the ${unfinished} needs more points. Finish it, or cancel it.`, "failed");
    }
    const twin = shapes.find((a) => a.name && shapes.some((b) => a !== b && a.kind === b.kind && a.name === b.name));
    if (twin) return toast(`Two ${twin.kind} are called ${twin.name}.`, "failed");
    const sent = JSON.stringify(placesOf(shapes));
    await save(JSON.parse(sent));
    setChanged(sent !== JSON.stringify(placesOf(shapes)));
  }

  async function takePicture() {
    const { version } = stored.now;
    const next = h("img", { src: address("snapshot", { camera: camera.name, width: 1280, at: Date.now() }) });
    const arrived = await next.decode().then(
      () => true,
      () => false,
    );
    if (version !== stored.now.version) return;
    if (arrived) board.picture.src = next.src;
    board.element.classList.toggle("blind", !arrived);
  }

  stored.addEventListener("change", () => {
    board.picture.removeAttribute("src"); // It may show what is masked now.
    catchUp();
    takePicture();
  });
  poll(2, signal, takePicture);
  catchUp();
  const actions = h("div.actions", {}, h("button.primary", {}, "Save drawing"), unsaved);
  return h("form.editor", { onsubmit: submit }, tools, board.element, hint, list, actions);
}
