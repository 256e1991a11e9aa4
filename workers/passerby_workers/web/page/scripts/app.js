import { ApiError, get, send } from "./api.js";
import { toast } from "./dialogs.js";
import { empty, h, put } from "./dom.js";
import { sentence } from "./format.js";
import { showLive } from "./live/view.js";
import { showLogin } from "./login.js";
import { showPeople } from "./people/view.js";
import { showSetup } from "./setup/view.js";
import { showSite } from "./site/view.js";

const VIEWS = new Map([
  ["live", showLive],
  ["people", showPeople],
  ["site", showSite],
  ["setup", showSetup],
]);
const main = document.getElementById("view");
const bar = document.getElementById("bar");
let session = null;
let viewLifetime = new AbortController();

function freshView(name) {
  viewLifetime.abort();
  viewLifetime = new AbortController();
  bar.hidden = !session;
  const root = h(`div.${name}`);
  put(main, root);
  return root;
}

async function route() {
  const [, wanted, detail = ""] = location.hash.split("/");
  const name = VIEWS.has(wanted) ? wanted : "live";
  const root = freshView(name);
  for (const link of bar.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent.trim()} · Passerby`;
  }
  const { signal } = viewLifetime;
  try {
    await VIEWS.get(name)(root, { signal, detail: decodeURIComponent(detail), mayChange: session.access === "full" });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    put(root, empty(sentence(error.message)));
    setTimeout(() => signal.aborted || route(), 3000);
  }
}

function askForLogin(problem) {
  session = null;
  document.title = "Log in · Passerby";
  showLogin(freshView("login"), problem, start);
}

async function start() {
  const code = location.hash.match(/^#login=(.*)/)?.[1];
  if (code) history.replaceState(null, "", "#/live");
  const problem =
    code &&
    (await send("POST", "login", { secret: code }).then(
      () => null,
      (error) => error.message,
    ));
  session ??= await get("session").catch(() => null);
  if (!session) return askForLogin(problem);
  document.getElementById("read-only").hidden = session.access === "full";
  await route();
}

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  start();
});
addEventListener("loggedout", () => session && askForLogin("your session has ended"));
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  toast(sentence(event.reason.message), "failed");
});
document.getElementById("log-out").addEventListener("click", async () => {
  await send("POST", "logout");
  location.reload();
});
start();
