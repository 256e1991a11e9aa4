import { h } from "./dom.js";

/** Steps of the golden angle keep the colours of neighbouring numbers far apart. */
export const colourOf = (identity) => (identity ? `oklch(0.8 0.16 ${(identity * 137.508) % 360})` : "#cbd5e1");

export function duration(seconds) {
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export const clock = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "medium" });
export const day = (time) => new Date(time).toLocaleDateString([], { day: "numeric", month: "short" });

/** The day is left out when it is today. */
export const moment = (time) => (day(time) === day(Date.now()) ? clock(time) : `${day(time)}, ${clock(time)}`);

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

export function personLink(identity, attributes = {}) {
  const style = { "--person": colourOf(identity) };
  return h("a.person", { href: `#/people/${identity}`, style, ...attributes }, `Person ${identity}`);
}
