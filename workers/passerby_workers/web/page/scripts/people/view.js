import { get, poll, send } from "../api.js";
import { button, empty, h, put, refill } from "../dom.js";
import { counted, moment } from "../format.js";
import { errorRates } from "./error-rates.js";
import { showJourney } from "./journey.js";
import { portrait } from "./portrait.js";

const PAGE = 40;
// Choosing a person draws the view afresh, which must not lose the page or the search that led there.
const pages = [];
let matches = null;

/** The matches as they stand now: anyone may have corrected or erased one meanwhile. */
async function stillStored(found) {
  const gone = (error) => {
    if (error.status !== 404) throw error;
  };
  const visits = await Promise.all(found.map((match) => get(`visits/${match.id}`).catch(gone)));
  return visits.flatMap((visit, index) => (visit?.identity ? [{ ...found[index], ...visit }] : []));
}

function row(visit, current, title, ...lines) {
  const { identity } = visit;
  const link = { href: `#/people/${identity}`, "aria-current": identity === current && "true", "data-key": identity };
  const text = h(
    "span.text",
    {},
    h("strong", {}, `Person ${identity}`, title),
    lines.map((line) => h("small", {}, line)),
  );
  return h("li", {}, h("a", link, portrait(identity, visit), text));
}

function personRow(person, current) {
  const here = person.present && h("span.badge.good", {}, "In view");
  const when = `${moment(person.last_seen)} · ${counted(person.visits, "visit")}`;
  return row(person, current, here, person.cameras.join(" · "), when);
}

function matchRow(match, current) {
  return row(match, current, null, `Distance ${match.distance.toFixed(2)}`, `${match.camera} · ${moment(match.start)}`);
}

export async function showPeople(root, { signal, detail, mayChange }) {
  const current = Number(detail) || null;
  const list = h("ul.roster");
  const paging = h("div.actions");
  const pane = h("div.pane");
  let shown = "";

  async function refresh() {
    const page = await (matches ? stillStored(matches) : get("identities", { limit: PAGE, before: pages.at(-1) }));
    // Someone who came back has an old number, and would be pages away.
    const present = matches || pages.length ? [] : await get("identities", { present: true });
    const people = [...present, ...page.filter(({ identity }) => !present.some((each) => each.identity === identity))];
    const state = JSON.stringify([people, pages, matches]);
    if (state === shown) return;
    shown = state;
    const rows = people.map((person) => (matches ? matchRow : personRow)(person, current));
    refill(list, rows.length ? rows : h("li", {}, empty(matches ? "No visit to compare with." : "Nobody seen yet.")));
    const turn = (label, change) => button("plain", label, () => (change(), refresh()), { "data-key": label });
    refill(
      paging,
      matches && turn("Show everyone", () => (matches = null)),
      !matches && pages.length > 0 && turn("Newer", () => pages.pop()),
      !matches && page.length === PAGE && turn("Older", () => pages.push(page.at(-1).identity)),
    );
  }

  async function search({ target }) {
    const [picture] = target.files;
    if (!picture) return;
    finder.disabled = true;
    try {
      matches = await send("POST", "search", picture);
    } finally {
      finder.disabled = false;
      target.value = "";
    }
    await refresh();
  }

  const file = h("input", { type: "file", accept: "image/*", hidden: true, onchange: search });
  const finder = button("plain", "Find by picture", () => file.click());
  const visits = h("a.button.plain", { href: "api/visits.csv", download: true }, "Visits as CSV");
  const heading = h("div.heading", {}, h("h1", {}, "People"), h("div.actions", {}, finder, file, visits));
  root.classList.toggle("chosen", current !== null);
  put(root, heading, h("section.card.list", { "aria-label": "People" }, list, paging), pane);
  await poll(2, signal, refresh);
  if (current) return showJourney(pane, current, { signal, mayChange });
  put(pane, await errorRates());
}
