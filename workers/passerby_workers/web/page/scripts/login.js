import { send } from "./api.js";
import { field, h, put } from "./dom.js";
import { sentence } from "./format.js";

export function showLogin(root, problem, onLogin) {
  const alert = h("p.problem", { role: "alert" }, problem ? sentence(problem) : null);
  const submit = async (event) => {
    event.preventDefault();
    try {
      await send("POST", "login", { secret: event.target.elements.token.value.trim() });
      onLogin();
    } catch (error) {
      put(alert, sentence(error.message));
    }
  };
  const form = h(
    "form.card",
    { onsubmit: submit },
    h("img", { src: "icon.svg", alt: "", width: 52, height: 52 }),
    h("h1", {}, "Passerby"),
    h("p.muted", {}, "Run ", h("code", {}, "passerby login CONFIG"), " on the server for a link, or enter a token."),
    field("Token", { name: "token", type: "password", required: true, autocomplete: "current-password" }),
    alert,
    h("button.primary", {}, "Log in"),
  );
  put(root, form);
  form.elements.token.focus();
}
