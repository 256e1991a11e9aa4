import { address, get, listen } from "../api.js";
import { h } from "../dom.js";
import { clock, duration, personLink } from "../format.js";

const SHOWN = 40;
const LOOK_BACK = 200;

const place = (name) => h("b", {}, name);

function moved({ from, camera, transit_s }) {
  if (from.camera === camera) return [" came back to ", place(camera), ` after ${duration(transit_s)}`];
  return [" went from ", place(from.camera), " to ", place(camera), transit_s > 0 && ` in ${duration(transit_s)}`];
}

const PHRASES = {
  "identity.new": (who, data) => [who, " arrived at ", place(data.camera)],
  "identity.moved": (who, data) => [who, moved(data)],
  "identity.merged": (who, data) => [who, ` now includes person ${data.merged}`],
  "identity.split": (who, { previous, reasons }) =>
    previous && reasons.cause !== "restated" && [who, ` was split from person ${previous}`],
  "identity.erased": () => "A person was erased",
  "zone.entered": (who, data) => [who, " entered ", place(data.zone), ` on ${data.camera}`],
  "zone.left": (who, data) => [who, " left ", place(data.zone), ` on ${data.camera} after ${duration(data.dwell_s)}`],
  "line.crossed": (who, data) => [who, " crossed ", place(data.line), ` (${data.direction}) on ${data.camera}`],
  "camera.online": (_, data) => [place(data.camera), " is online"],
  "camera.offline": (_, data) => h("span.bad", {}, place(data.camera), " went offline"),
};

/** Keep `list` filled with the newest events, in words. */
export async function activityFeed(list, signal) {
  const { head } = await get("events/head");
  let after = Math.max(head - LOOK_BACK, 0);
  let erasuresSeenUpTo = head;
  const reconnect = listen(
    () => address("events/stream", { after }),
    signal,
    (event) => {
      after = Number(event.sequence);
      const type = event.type.replace("passerby.", "");
      if ((type === "identity.erased" || type === "gap") && after > erasuresSeenUpTo) {
        // What is on the screen may be about that person, or be undone by a restore, so it is read again.
        erasuresSeenUpTo = after;
        after = Math.max(after - LOOK_BACK, 0);
        list.replaceChildren();
        return reconnect();
      }
      const words = PHRASES[type]?.(event.subject ? personLink(event.subject) : "Someone", event.data);
      if (!words) return;
      list.prepend(h("li", {}, h("span", {}, words), h("time", { datetime: event.time }, clock(event.time))));
      list.children[SHOWN]?.remove();
    },
  );
}
