import { h } from "../dom.js";
import { counted } from "../format.js";

function delivery({ error, backlog, set_aside }) {
  if (error) return h("span.bad", {}, `${counted(backlog, "event")} waiting: ${error}`);
  if (set_aside) return h("span.warn", {}, `${counted(set_aside, "event")} refused, and set aside for passerby resend`);
  return backlog > 100 ? h("span.warn", {}, `${counted(backlog, "event")} behind`) : h("span.good", {}, "Up to date");
}

export function healthOf({ problems, refused_config, load, stages }) {
  const troubles = [...problems, refused_config].filter(Boolean);
  const outputs = Object.entries({ ...stages.mqtt?.details, ...stages.webhook?.details });
  const rows = [
    ["Processes", troubles.length ? h("span.bad", {}, troubles.join("; ")) : h("span.good", {}, "All running")],
    ["Load", h(load > 1 ? "span.bad" : "span", {}, `${Math.round(100 * load)} % of what this host can do`)],
    ...outputs.map(([name, state]) => [name === "mqtt" ? "MQTT" : name.replace(":", " "), delivery(state)]),
  ];
  return h(
    "dl.pairs",
    {},
    rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}
