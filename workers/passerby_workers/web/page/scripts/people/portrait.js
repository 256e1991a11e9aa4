import { address } from "../api.js";
import { h } from "../dom.js";
import { colourOf } from "../format.js";

// Thumbnails may not be cached by the browser, so the elements are kept for as long as the list keeps being redrawn.
const KEPT = 200;
const pictures = new Map();

addEventListener("erased", () => pictures.clear());

/** A visit's thumbnail where there is one, and otherwise a number on the person's colour. */
export function portrait(identity, { track, start, thumbnail_time }, label = identity) {
  const style = { "--person": colourOf(identity), "--digits": String(label).length };
  const frame = h("span.portrait", { style, "aria-hidden": "true" }, `${label}`);
  if (!thumbnail_time) return frame;
  // The server ignores `taken`. It keeps a picture that has since been deleted from standing in for the next.
  const src = address("thumbnail", { track, start, taken: thumbnail_time });
  if (pictures.size >= KEPT) pictures.clear();
  if (!pictures.has(src)) pictures.set(src, h("img", { src, alt: "", loading: "lazy" }));
  frame.replaceChildren(pictures.get(src));
  return frame;
}
