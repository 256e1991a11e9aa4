// One camera as the site has it. Every edit names the version that it was made on, so none undoes another unseen.

import { get, send } from "../api.js";

export class StoredCamera extends EventTarget {
  #path;
  #asked = 0;
  #answered = 0;

  /** `now` is the camera's entry in the API's list. A `change` event follows each new version of it. */
  constructor(now) {
    super();
    this.now = now;
    this.#path = `cameras/${encodeURIComponent(now.name)}`;
  }

  async refresh() {
    const turn = ++this.#asked;
    const found = (await get("cameras")).find(({ name }) => name === this.now.name);
    // An answer that was overtaken may be from before a save.
    if (!found || turn < this.#answered) return;
    const isNew = found.version !== this.now.version;
    [this.now, this.#answered] = [found, turn];
    if (isNew) this.dispatchEvent(new Event("change"));
  }

  /** After a conflict too, the page then shows what the site has. */
  change(settings) {
    return send("PATCH", `${this.#path}?version=${this.now.version}`, settings).finally(() => this.refresh());
  }

  remove(version) {
    return send("DELETE", `${this.#path}?version=${version}`);
  }

  probe(settings) {
    return send("POST", `${this.#path}/probe`, settings);
  }
}
