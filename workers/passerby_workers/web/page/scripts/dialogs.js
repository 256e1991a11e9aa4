import { button, h } from "./dom.js";

export function toast(text, kind = "done") {
  const note = h(`p.toast.${kind}`, {}, text);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), kind === "done" ? 4000 : 9000);
}

/** Resolves to the form's values, or to null when cancelled. */
export function ask({ title, body, action, danger = false, cancel = true }) {
  const form = h(
    "form",
    { method: "dialog" },
    h("h2", { id: "dialog-title" }, title),
    body,
    h(
      "div.actions",
      {},
      cancel && button("plain", "Cancel", () => dialog.close()),
      h(`button.${danger ? "danger" : "primary"}`, { value: "yes" }, action),
    ),
  );
  const dialog = h("dialog", { "aria-labelledby": "dialog-title" }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      resolve(dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    }),
  );
}
