import { address, get, listen, poll } from "../api.js";
import { card, empty, h, put } from "../dom.js";
import { counted } from "../format.js";
import { activityFeed } from "./feed.js";
import { Tile } from "./tile.js";

export async function showLive(root, { signal, detail: enlarged }) {
  const tiles = new Map();
  const onScreen = new Set();
  const wall = h("div.wall");
  const summary = h("p.muted");
  const feed = h("ol.feed");
  const back = enlarged && h("a.button.plain", { href: "#/live" }, "All cameras");
  put(root, h("div.heading", {}, h("h1", {}, "Live"), summary, back || null), wall, card("Activity", feed));

  // Only cameras that are on the screen are asked for, at about the size that they are shown.
  const pictures = () => {
    const shown = [...tiles.values()].filter((tile) => onScreen.has(tile.element));
    if (!shown.length) return null;
    const width = Math.min(Math.max(Math.round(shown[0].element.clientWidth * devicePixelRatio), 160), 1280);
    return address("live", { camera: shown.map((tile) => tile.name), width });
  };
  const reconnect = listen(pictures, signal, (preview) => tiles.get(preview.camera)?.show(preview));
  const watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) onScreen[isIntersecting ? "add" : "delete"](target);
    reconnect();
  });
  signal.addEventListener("abort", () => watcher.disconnect());

  function arrange(cameras) {
    watcher.disconnect();
    onScreen.clear();
    tiles.clear();
    for (const { name } of cameras) tiles.set(name, new Tile(name, !enlarged));
    for (const tile of tiles.values()) watcher.observe(tile.element);
    wall.dataset.size = ["one", "one", "few", "three", "few"][cameras.length] ?? "many";
    const none = empty("No cameras here yet. ", h("a", { href: "#/setup" }, "Add one in Set-up."));
    put(wall, cameras.length ? [...tiles.values()].map((tile) => tile.element) : none);
  }

  await poll(2, signal, async () => {
    const all = await get("cameras");
    const cameras = all.filter(({ name }) => !enlarged || name === enlarged);
    const same = cameras.length === tiles.size && cameras.every(({ name }) => tiles.has(name));
    if (!same || !wall.firstChild) arrange(cameras);
    for (const camera of cameras) tiles.get(camera.name).describe(camera);
    const offline = all.filter((camera) => !camera.online).length;
    put(summary, counted(all.length, "camera"), offline > 0 && h("strong.bad", {}, ` · ${offline} offline`));
  });
  await activityFeed(feed, signal);
}
