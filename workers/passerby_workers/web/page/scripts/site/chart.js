import { h, percent } from "../dom.js";
import { day } from "../format.js";

export const sum = (values) => values.reduce((total, value) => total + value, 0);

const hour = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" });

/** Stacked bars, one per time. `series` is one or two of `{ name, values }`. */
export function barChart(times, series, format = (count) => count.toLocaleString()) {
  const top = Math.max(1, ...times.map((_, index) => sum(series.map(({ values }) => values[index]))));
  const tick = times.at(-1) - times[0] > 86_400_000 ? day : hour;
  const column = (time, index) => {
    const amounts = series.map(({ name, values }) => `${name} ${format(values[index])}`).join(", ");
    const parts = series.map(({ values }) => h("span", { style: { height: percent(values[index] / top) } }));
    return h("div", { title: `${day(time)}, ${hour(time)}: ${amounts}` }, parts);
  };
  const label = `${series.map(({ name }) => name).join(" and ")} over time, up to ${format(top)}`;
  return h(
    "div.chart",
    {},
    h(
      "div.legend",
      {},
      h("span.top", {}, format(top)),
      h(
        "ul",
        {},
        series.map(({ name }) => h("li", {}, name)),
      ),
    ),
    h("div.bars", { role: "img", "aria-label": label }, times.map(column)),
    h(
      "div.axis",
      {},
      [times[0], times[times.length >> 1], times.at(-1)].map((time) => h("span", {}, tick(time))),
    ),
  );
}
