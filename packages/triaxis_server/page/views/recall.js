// The playground: one recall, and why it came out as it did.

import { get, post, session } from "../api.js";
import { correctButton, forgetButton } from "../dialogs.js";
import { h } from "../dom.js";
import { counted, percent, signed, words } from "../format.js";
import { badge, button, empty, field, form, meter, notify, panel, region, submit } from "../parts.js";
import { labels, row, said, sources } from "../records.js";

const OUTCOMES = { helpful: "Helpful", irrelevant: "Irrelevant", harmful: "Harmful" };
const SMALLEST_SHARE = 0.05;

// Each user's last question is asked again on return, to show what a correction changed.
const lastQueries = new Map();
// Labelling domains reads much more than a recall does, so the labels are kept until something changes.
const knownDomains = new Map();
addEventListener("changed", () => knownDomains.clear());

export default {
  title: "Recall",
  about: "Ask what an agent would ask. See what comes back, why, and what the model is given.",
  render() {
    const value = lastQueries.get(session.user);
    const query = h("input", {
      type: "search",
      required: true,
      "data-first": true,
      placeholder: "Where do I live?",
      value,
    });
    const asOf = h("input", { type: "date" });
    const budget = h("input.short", { type: "number", min: 0, value: 1000, required: true });
    const results = region(async () => empty("Ask a question", "Or paste a message, as an agent would on each turn."));
    const run = () => {
      lastQueries.set(session.user, query.value);
      const request = { query: query.value, max_tokens: budget.valueAsNumber };
      if (asOf.value) request.as_of = `${asOf.value}T23:59:59Z`;
      results.load(async () => answer(await post("recall", request), run));
    };
    if (value) run();
    const controls = [field("Query", query), field("As of", asOf), field("Tokens", budget), submit("Recall")];
    return [form("form.toolbar", run, controls), results];
  },
};

function answer({ recall, context, milliseconds }, again) {
  const widest = Math.max(...recall.hits.map((hit) => gains(hit).reduce((sum, [, share]) => sum + share, 0)));
  const list = (hits) =>
    h(
      "ul.list",
      hits.map((hit) => hitRow(hit, recall.id, widest, again)),
    );
  const relevant = recall.hits.filter((hit) => hit.relevant);
  const others = recall.hits.filter((hit) => !hit.relevant);
  return [
    warnings(recall).map((text) => h("p.warning", text)),
    h(
      "div.columns",
      h(
        "section.stack",
        { "aria-label": "Hits" },
        relevant.length ? list(relevant) : empty("Nothing bears on this", "No memory is offered to the model."),
        others.length > 0 && h("details", h("summary", `${others.length} more, too distant to be used`), list(others)),
      ),
      h(
        "div.stack",
        panel("Time", timings(milliseconds)),
        panel(
          "Active domains",
          region(() => activeDomains(recall.activation)),
        ),
        panel("Exact context", context ? h("pre", context) : h("p.hint", "The model is given nothing.")),
      ),
    ),
  ];
}

function warnings({ degraded, unembedded }) {
  const found = Object.entries(degraded).map(([part, reason]) => `The ${part} part was left out: ${reason}`);
  if (unembedded)
    found.push(`${counted(unembedded, "memory", "memories")} can be found only by keyword or date so far.`);
  return found;
}

const shares = (hit) => Object.entries(hit.why).sort(([, a], [, b]) => b - a);
const gains = (hit) => shares(hit).filter(([, share]) => share > 0);
const colour = (name) => `var(--channel-${CSS.escape(name)}, var(--other))`;

function hitRow(hit, recallId, widest, again) {
  const { opener, place } = sources(hit.id);
  const parts = gains(hit).map(([name, share]) =>
    h("span", { style: { width: `${(100 * share) / widest}%`, background: colour(name) } }),
  );
  const legend = shares(hit)
    .filter(([, share]) => Math.abs(share) >= SMALLEST_SHARE)
    .map(([name, share]) => h("span.key", { style: { "--colour": colour(name) } }, `${words(name)} ${signed(share)}`));
  return row({
    content: [
      h("div.lead", said(hit.text), h("span.score", { title: "Score" }, signed(hit.score))),
      h("span.meter", parts),
      h("div.legend", legend),
    ],
    meta: labels(hit),
    actions: [
      session.writes && feedback(hit, recallId),
      opener,
      hit.layer === "personal" && hit.role === "user" && !hit.superseded && correctButton(hit, again),
      forgetButton({ ids: [hit.id] }, again),
    ],
    below: place,
  });
}

function feedback(hit, recallId) {
  const buttons = Object.entries(OUTCOMES).map(([outcome, label]) =>
    button(label, async (pressed) => {
      const { weights } = await post("feedback", { recall_id: recallId, outcome, hit_ids: [hit.id] });
      for (const each of buttons) each.ariaPressed = String(each === pressed);
      notify(
        hit.id in weights ? `Noted. Its weight is now ${weights[hit.id].toFixed(2)}, where 1 is neutral.` : "Noted.",
      );
    }),
  );
  return buttons;
}

function timings({ recall: whole, ...parts }) {
  if (!whole) return h("p.hint", "This process records no spans, so there are no times.");
  const line = ([name, time]) =>
    h("tr", h("th", name), h("td.wide", meter(time / whole, colour(name))), h("td.number", `${time.toFixed(2)} ms`));
  return h("table.bars", Object.entries({ ...parts, "whole recall": whole }).map(line));
}

async function activeDomains({ domains, fraction, fallback }) {
  const { user } = session;
  const label = (id) => knownDomains.get(user)?.find((domain) => domain.id === id)?.label;
  if (!domains.every(label)) knownDomains.set(user, await get("domains"));
  return [
    h(
      "div.meta",
      domains.map((id, index) => badge(label(id) ?? id, index ? "plain" : "personal")),
    ),
    h("p.hint", fallback && "Routing stood aside. ", `${percent(fraction)} of the memories were scanned by vector.`),
  ];
}
