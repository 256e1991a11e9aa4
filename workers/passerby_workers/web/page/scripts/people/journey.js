import { get, poll, send } from "../api.js";
import { ask, toast } from "../dialogs.js";
import { button, card, empty, field, h, put, refill } from "../dom.js";
import { colourOf, counted, duration, moment } from "../format.js";
import { portrait } from "./portrait.js";
import { reasonsFor } from "./reasons.js";
import { timeline } from "./timeline.js";

async function merge(identity) {
  const number = field("Is the same as person", { name: "into", type: "number", min: 1, required: true });
  const body = [h("p", {}, "Their visits become one journey, and both numbers lead to it."), number];
  const answer = await ask({ title: `Merge person ${identity}`, body, action: "Merge" });
  if (!answer) return;
  const merged = await send("POST", `identities/${identity}/merge`, { into: Number(answer.into) });
  toast(`Merged into person ${merged.identity}.`);
  location.hash = `#/people/${merged.identity}`;
}

async function erase(identity) {
  const warning =
    "Their signatures, thumbnails and visits are deleted, and their events are redacted. This cannot be undone.";
  if (!(await ask({ title: `Erase person ${identity}?`, body: h("p", {}, warning), action: "Erase", danger: true })))
    return;
  const receipt = await send("DELETE", `identities/${identity}`);
  dispatchEvent(new Event("erased"));
  location.hash = "#/people";
  const line = ([name, value]) => [h("dt", {}, name.replaceAll("_", " ")), h("dd", {}, String(value) || "none")];
  const body = [
    h("p", {}, "Keep this receipt if you need a record."),
    h("dl.pairs", {}, Object.entries({ ...receipt, time: new Date(receipt.time).toLocaleString() }).map(line)),
  ];
  await ask({ title: `Person ${identity} was erased`, body, action: "Done", cancel: false });
}

export async function showJourney(pane, wanted, { signal, mayChange }) {
  const chart = h("div");
  const back = h("a.back", { href: "#/people" }, "← All people, and error rates");
  let shown = "";

  async function judge(visit, verdict) {
    const { identity } = await send("POST", `visits/${visit.id}/${verdict}`);
    toast(verdict === "split" ? `That visit is now person ${identity}.` : "Link confirmed.");
    await refresh();
  }

  function step(visit, index, all) {
    const verdict = (name, label) => button("plain", label, () => judge(visit, name), { "data-key": name + visit.id });
    const isLink = visit.link?.type === "passerby.identity.moved";
    const stay = visit.end ? duration(visit.duration_s) : h("span.badge.good", {}, "In view");
    return h(
      "li",
      {},
      portrait(visit.identity, visit, index + 1),
      h(
        "div.text",
        {},
        h("h3", {}, `${index + 1}. ${visit.camera}`, h("small", {}, moment(visit.start), " · ", stay)),
        reasonsFor(visit),
      ),
      h(
        "div.actions",
        {},
        visit.correct ? h("span.badge.good", {}, "Confirmed") : mayChange && isLink && verdict("confirm", "Confirm"),
        mayChange && all.length > 1 && verdict("split", "Split off"),
      ),
    );
  }

  function summary({ identity, merged, visits }) {
    const cameras = new Set(visits.map((visit) => visit.camera)).size;
    const facts = `${counted(visits.length, "visit")} on ${counted(cameras, "camera")}, from ${moment(visits[0].start)}`;
    const actions = mayChange && [
      button("plain", "Merge…", () => merge(identity).then(refresh), { "data-key": "merge" }),
      button("plain.risky", "Erase…", () => erase(identity), { "data-key": "erase" }),
    ];
    const text = [
      h("h2", {}, `Person ${identity}`),
      h("p.muted", {}, facts, merged.length > 0 && `. Includes ${merged.join(", ")}`),
    ];
    return h("section.card.who", {}, h("header", {}, h("div", {}, text), h("div.actions", {}, actions)), chart);
  }

  async function refresh() {
    const journey = await get(`identities/${wanted}`).catch((error) => {
      if (error.status !== 404) throw error;
    });
    if (!journey) return put(pane, back, empty(`Nothing is stored about person ${wanted}.`));
    put(chart, timeline(journey.visits, Date.now()));
    if (JSON.stringify(journey) === shown) return;
    shown = JSON.stringify(journey);
    pane.style.setProperty("--person", colourOf(journey.identity));
    refill(pane, back, summary(journey), card("Journey", h("ol.journey", {}, journey.visits.map(step))));
  }

  await poll(2, signal, refresh);
}
