import { get, poll, send } from "../api.js";
import { ask, toast } from "../dialogs.js";
import { button, card, empty, h, put } from "../dom.js";
import { cameraForm } from "./camera-form.js";
import { forgetDraft, placesEditor } from "./editor.js";
import { StoredCamera } from "./stored-camera.js";

const addressOf = (name) => `#/setup/${encodeURIComponent(`camera:${name}`)}`;

async function remove(stored) {
  const { name, version } = stored.now;
  const body = h(
    "p",
    {},
    "It is taken out of the config, with its zones, lines and masks. Its events stay in the log.",
  );
  if (!(await ask({ title: `Remove ${name}?`, body, action: "Remove", danger: true }))) return;
  await stored.remove(version);
  forgetDraft(name);
  toast(`Removed ${name}.`);
  location.hash = location.hash === "#/setup" ? "#/setup/" : "#/setup";
}

function newCamera() {
  const add = async (settings) => {
    await send("POST", "cameras", settings);
    toast(`Added ${settings.name}.`);
    location.hash = addressOf(settings.name);
  };
  return card("Add a camera", cameraForm(null, add));
}

function existingCamera(camera, signal) {
  const stored = new StoredCamera(camera);
  const change = async (settings) => {
    await stored.change(settings);
    toast(`Saved ${camera.name}.`);
  };
  poll(2, signal, () => stored.refresh());
  const removal = button("plain.risky", "Remove camera…", () => remove(stored));
  return [
    card(camera.name, placesEditor(stored, change, signal)),
    card("Connection", cameraForm(stored, change, removal)),
  ];
}

export async function showSetup(root, { signal, detail, mayChange }) {
  const heading = h("div.heading", {}, h("h1", {}, "Set-up"));
  if (!mayChange) return put(root, heading, h("div.pane", {}, empty("The read-only token cannot change the site.")));
  const cameras = await get("cameras");
  const chosen = detail === "new" ? null : (cameras.find(({ name }) => detail === `camera:${name}`) ?? cameras[0]);
  const entry = (camera) => {
    const lamp = h("span.lamp", { role: "img", "aria-label": camera.online ? "Online" : "Offline" });
    const link = { href: addressOf(camera.name), "aria-current": camera === chosen && "true" };
    return h(
      "li",
      { "data-state": camera.online ? "online" : "offline" },
      h("a", link, lamp, h("span.text", {}, camera.name)),
    );
  };
  heading.append(h("a.button.primary", { href: "#/setup/new" }, "Add a camera"));
  const list =
    cameras.length > 0 && h("nav.card.list", { "aria-label": "Cameras" }, h("ul.roster", {}, cameras.map(entry)));
  put(root, heading, list, h("div.pane", {}, chosen ? existingCamera(chosen, signal) : newCamera()));
}
