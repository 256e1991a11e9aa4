import { ApiError, send } from "../api.js";
import { button, field, h, put } from "../dom.js";
import { sentence } from "../format.js";

function report({ jpeg, codec, width, height, rate, bit_rate, advice }) {
  const facts = [
    ["Codec", codec],
    ["Size", `${width} × ${height}`],
    ["Frames a second", rate.toFixed(1)],
    ["Bit rate", `${Math.round(bit_rate / 1000).toLocaleString()} kbit/s`],
  ];
  const pairs = h(
    "dl.pairs",
    {},
    facts.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
  const picture = h("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: "What the camera sees" });
  return h(
    "div.report",
    {},
    picture,
    h(
      "div",
      {},
      pairs,
      advice.map((text) => h("p.muted", {}, text)),
    ),
  );
}

const fieldsOf = (camera) => ({
  url: camera?.url ?? "",
  username: camera?.username ?? "",
  password: "",
  fingerprint: camera?.fingerprint ?? "",
});

/** For a new camera, `stored` is null. `save` gets only what was changed. */
export function cameraForm(stored, save, ...moreActions) {
  const camera = stored?.now;
  const outcome = h("div", { "aria-live": "polite" });
  const typed = () => Object.fromEntries(new FormData(form));
  let saved = fieldsOf(camera);
  // A new address would drop a fingerprint that is not sent with it.
  const isNew = (key) => typed()[key] !== saved[key] || (key === "fingerprint" && isNew("url"));
  const changes = () => Object.fromEntries(Object.entries(typed()).filter(([key]) => isNew(key)));

  async function attempt(waiting, action) {
    if (!form.reportValidity() || form.ariaBusy) return;
    form.ariaBusy = "true";
    put(outcome, h("p.muted", {}, waiting));
    try {
      put(outcome, await action());
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      put(outcome, h("p.problem", {}, sentence(error.message)));
    } finally {
      form.ariaBusy = null;
    }
  }

  /** Show the site's own values, whose address holds no login, in the fields that `isWanted` picks. */
  function showStored(isWanted) {
    const now = fieldsOf(stored.now);
    for (const key of Object.keys(now).filter(isWanted)) form.elements[key].value = now[key];
    saved = now;
  }

  const probe = async () => {
    const { name, ...connection } = typed();
    const version = stored?.now.version;
    const found = await (stored ? stored.probe(changes()) : send("POST", "probe", connection));
    return version === stored?.now.version ? report(found) : h("p.muted", {}, "It was changed meanwhile. Probe again.");
  };
  const submit = async () => {
    await save(changes());
    if (stored) showStored(() => true);
  };
  stored?.addEventListener("change", () => {
    outcome.querySelector(".report")?.remove(); // Its picture may show what is masked now.
    showStored((key) => typed()[key] === saved[key]);
  });
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const url = { name: "url", required: true, value: camera?.url, placeholder: "rtsp://192.0.2.10/sub", ...plain };
  const password = { name: "password", type: "password", autocomplete: "new-password" };
  const fingerprint = { name: "fingerprint", value: camera?.fingerprint, ...plain };
  const passwordHint = camera?.has_password ? "One is stored. Type it again if you change the address or the fingerprint." : null;
  const form = h(
    "form.connection",
    { onsubmit: (event) => (event.preventDefault(), attempt("Saving…", submit)) },
    !camera && field("Name", { name: "name", required: true, maxlength: 100, ...plain }, "It appears in every event."),
    field("Address", url, "The camera's small sub-stream is usually enough."),
    field("User name", { name: "username", value: camera?.username, ...plain }),
    field("Password", password, passwordHint),
    field("Certificate fingerprint", fingerprint, "For a self-signed rtsps or https camera. Probe tells it."),
    h(
      "div.actions",
      {},
      h("button.primary", {}, camera ? "Save connection" : "Add camera"),
      button("plain", "Probe", () => attempt("Connecting…", probe)),
      moreActions,
    ),
    outcome,
  );
  return form;
}
