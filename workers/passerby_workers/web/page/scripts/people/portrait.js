import { address } from "../api.js";
import { h } from "../dom.js";
import { colourOf } from "../format.js";

// Thumbnails may not be cached by the browser, so the elements are kept for as long as the list keeps being redrawn.
const KEPT = 200;
const pictures = new Map();

export const forgetPortraits = () => pictures.clear();

/** A visit's thumbnail where there is one, and otherwise a number on the person's colour. */
export function portrait(identity, visit, label = identity) {
  const frame = h("span.portrait", { style: { "--person": colourOf(identity) }, "aria-hidden": "true" }, `${label}`);
  if (!visit) return frame;
  const src = address("thumbnail", visit);
  if (pictures.size >= KEPT) forgetPortraits();
  if (!pictures.has(src)) pictures.set(src, h("img", { src, alt: "", loading: "lazy" }));
  frame.replaceChildren(pictures.get(src));
  return frame;
}
