import { h, put } from "../dom.js";
import { counted, moment, sentence } from "../format.js";
import { drawPlaces, drawTarget, drawTrail } from "./overlay.js";

const TRAIL_S = 4;
const STALE_MS = 6000;

/** One camera: its picture, what is tracked in it, and its state. */
export class Tile {
  #canvas = h("canvas", { role: "img", width: 640, height: 360 });
  #notice = h("div.notice");
  #facts = h("span.facts");
  #trails = new Map();
  #shownAt = performance.now();
  #decoding = false;
  #camera = null;

  constructor(name, linked) {
    this.name = name;
    const title = linked ? h("a.name", { href: `#/live/${encodeURIComponent(name)}` }, name) : h("span.name", {}, name);
    const caption = h("figcaption", {}, h("span.lamp"), title, this.#facts);
    this.element = h("figure.tile", {}, h("div.screen", {}, this.#canvas, this.#notice), caption);
  }

  describe(camera) {
    // A camera that is offline sends nothing to replace a picture from before a mask.
    if (this.#camera && JSON.stringify(camera.masks) !== JSON.stringify(this.#camera.masks)) {
      this.#canvas.getContext("2d").reset();
    }
    this.#camera = camera;
    const stale = performance.now() - this.#shownAt > STALE_MS;
    this.element.dataset.state = !camera.online ? "offline" : stale ? "waiting" : "online";
    if (camera.online) return put(this.#notice, h("span", {}, "Waiting for pictures…"));
    const since = camera.since && h("span", {}, `since ${moment(camera.since)}`);
    put(this.#notice, h("strong", {}, "Offline"), since, camera.reason && h("span", {}, sentence(camera.reason)));
    put(this.#facts);
  }

  async show({ jpeg, time, targets, occupancy }) {
    // A slow device skips pictures instead of falling behind.
    if (this.#decoding) return;
    this.#decoding = true;
    const picture = h("img", { src: `data:image/jpeg;base64,${jpeg}` });
    await picture.decode().finally(() => (this.#decoding = false));
    this.#shownAt = performance.now();
    if (this.element.dataset.state === "waiting") this.element.dataset.state = "online";
    this.#extendTrails(time, targets);
    this.#draw(picture, time, targets, occupancy);
    const people = targets.map(({ identity, occluded }) => {
      return `${identity ? `person ${identity}` : "someone"}${occluded ? " (hidden)" : ""}`;
    });
    this.#canvas.ariaLabel = `${this.name}: ${people.join(", ") || "nobody"}`;
    put(this.#facts, counted(targets.length, "person", "people"));
  }

  #extendTrails(time, targets) {
    const extended = ({ track, box: [left, , right, bottom] }) => {
      const recent = (this.#trails.get(track) ?? []).filter((step) => time - step.time < TRAIL_S);
      return [track, [...recent, { x: (left + right) / 2, y: bottom, time }]];
    };
    this.#trails = new Map(targets.map(extended));
  }

  #draw(picture, time, targets, occupancy) {
    const canvas = this.#canvas;
    const width = Math.min(canvas.clientWidth, (canvas.clientHeight * picture.width) / picture.height);
    const size = { width, height: (width * picture.height) / picture.width };
    canvas.width = Math.round(size.width * devicePixelRatio);
    canvas.height = Math.round(size.height * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.drawImage(picture, 0, 0, size.width, size.height);
    pen.font = "600 11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.lineJoin = "round";
    if (this.#camera) drawPlaces(pen, size, this.#camera, new Map(Object.entries(occupancy)));
    for (const target of targets) drawTrail(pen, size, target, this.#trails.get(target.track), time, TRAIL_S);
    for (const target of targets) drawTarget(pen, size, target);
  }
}
