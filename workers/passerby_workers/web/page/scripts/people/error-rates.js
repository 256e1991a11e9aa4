import { get } from "../api.js";
import { card, empty, h, table } from "../dom.js";

const share = (fraction) => `${Math.round(100 * fraction)} %`;

export async function errorRates() {
  const rows = (await get("error-rates")).map((pair) => [
    `${pair.from} → ${pair.to}`,
    String(pair.judged),
    String(pair.wrong),
    h(pair.wrong ? "strong.bad" : "strong.good", {}, share(pair.rate)),
    share(pair.at_most),
  ]);
  const method = h(
    "ol.steps",
    {},
    h("li", {}, "Walk each route between cameras a few times, in different clothes if you can."),
    h("li", {}, "Open your journey here, and confirm each right link and split each wrong one."),
    h("li", {}, "If you appear as two people, merge them: a link was missed."),
  );
  const caveat = "“At most” allows for how few links were judged: it is the top of a 95 % interval.";
  return [
    card(
      "Error rates by camera pair",
      rows.length ? table(["Link", "Judged", "Wrong", "Rate", "At most"], rows) : empty("No link has been judged yet."),
      rows.length > 0 && h("p.muted", {}, caveat),
    ),
    card("Judge the site with a walk test", method),
  ];
}
