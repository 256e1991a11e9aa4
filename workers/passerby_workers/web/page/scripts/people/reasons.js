// Why the matcher, or an operator, gave a visit to a person.

import { h } from "../dom.js";
import { duration } from "../format.js";

const CAUSES = {
  appearance: "they look alike",
  continuity: "they were in the same place",
  unlike: "nobody known looks like them",
  unsure: "no match was clear enough",
  slid: "the track slid from one person to another",
  together: "both were in one picture at once",
  travel: "nobody could have travelled that fast",
  uniform: "two people are known to share that look",
  operator: "an operator said so",
};
const EVIDENCE = { appearance: "Looks", travel: "Travel time", continuity: "Position" };

const because = (cause) => (cause ? `, because ${CAUSES[cause] ?? cause}` : "");

function headline({ type, data }) {
  const cause = because(data.reasons?.cause);
  if (type === "passerby.identity.new") return `First seen here, as a new person${cause}.`;
  if (type === "passerby.identity.split") {
    if (data.reasons?.cause === "restated")
      return "Kept with this person when an earlier part of its track was corrected.";
    return `Given to this person${data.previous ? ` instead of person ${data.previous}` : ""}${cause}.`;
  }
  const gap = data.transit_s > 0 ? ` after ${duration(data.transit_s)}` : ", which saw them at the same time";
  return ["Linked from ", h("b", {}, data.from.camera), gap, cause, "."];
}

function fact(name, value, title) {
  return h("li", { title }, h("span", {}, name), " ", value);
}

function runnerUp(rival) {
  if (rival?.distance == null) return "none";
  return `${rival.distance.toFixed(2)}${rival.veto ? ", ruled out" : ""}`;
}

export function reasonsFor({ link, identity }) {
  if (!link) return h("p.muted", {}, "The event that explains this visit has expired.");
  const { distance, runner_up: rival, reasons = {} } = link.data;
  const weights = Object.entries(EVIDENCE).filter(([key]) => reasons[key]);
  const facts = [
    distance != null && fact("Distance", distance.toFixed(2), "From 0, identical, to 2. Not a probability."),
    (distance != null || rival) && fact("Next best", runnerUp(rival), "The distance to the next candidate."),
    weights.map(([key, name]) => {
      const weight = h(
        reasons[key] > 0 ? "b.good" : "b.bad",
        {},
        `${reasons[key] > 0 ? "+" : "−"}${Math.abs(reasons[key]).toFixed(1)}`,
      );
      return fact(name, weight, "Evidence for (+) or against (−) this link.");
    }),
  ];
  const merged = link.subject !== String(identity) && ` That was person ${link.subject}, since merged into this one.`;
  return [
    h("p", {}, headline(link), merged),
    h(
      "ul.evidence",
      {},
      facts.map((each) => each || null),
    ),
  ];
}
