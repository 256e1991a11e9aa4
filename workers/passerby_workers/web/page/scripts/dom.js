// Elements are built from nodes and strings, never from markup, so a name that looks like HTML stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") setStyle(element, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

/** Replace an element's children. Lists are flattened, and false and null are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

/** Like `put`, but the child with the same `data-key` takes over the keyboard focus. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  put(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** `h("a.button.quiet", { href }, "Text")` */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(kind, label, onclick, attributes = {}) {
  return h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);
}

export function field(label, attributes, hint) {
  return h("label.field", {}, h("span", {}, label), h("input", attributes), hint && h("small", {}, hint));
}

export function card(title, ...children) {
  return h("section.card", {}, h("h2", {}, title), children);
}

export function table(headings, rows) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  const body = h(
    "tbody",
    {},
    rows.map((cells) =>
      h(
        "tr",
        {},
        cells.map((cell) => h("td", {}, cell)),
      ),
    ),
  );
  return h("div.scroller", { tabindex: 0 }, h("table", {}, head, body));
}

export const empty = (...text) => h("p.empty", {}, text);
export const percent = (fraction) => `${100 * fraction}%`;
