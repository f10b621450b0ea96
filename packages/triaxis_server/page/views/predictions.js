// What the user is expected to do, and how well such expectations have held.

import { change, get, session } from "../api.js";
import { h, svg } from "../dom.js";
import { counted, percent } from "../format.js";
import { badge, button, empty, figures, meter, notify, paged, panel, region, slices } from "../parts.js";
import { row, sources } from "../records.js";

const SIDE = 240;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

export default {
  title: "Predictions",
  about: "What the user is expected to do. Each is an inference, checked against what they tell later.",
  render() {
    const list = region();
    const calibration = region();
    const nothing = empty(
      "No predictions yet",
      "They come from habits, plans and rules: “When I'm stressed I go running”.",
    );
    const load = () => {
      list.load(async () => paged(slices(await get("predictions")), (each) => predictionRow(each, load), nothing));
      calibration.load(async () => report(await get("calibration")));
    };
    load();
    return h("div.columns", list, panel("Calibration", calibration));
  },
};

function predictionRow({ id, situation, expectation, confidence, basis, speaker, checks }, reload) {
  const { opener, place } = sources(id);
  const outcome = (label, happened) =>
    button(label, async () => {
      await change("report_outcome", { prediction_id: id, happened });
      notify("Noted. The confidence moves at the next consolidation.");
      reload();
    });
  const held = checks.filter((check) => check.happened).length;
  return row({
    content: [
      h(
        "div.lead",
        h("p.said", h("bdi.situation", situation), " → ", h("bdi", expectation)),
        h("span.score", { title: "Confidence" }, percent(confidence)),
      ),
      meter(confidence),
    ],
    meta: [
      badge(basis),
      speaker && h("bdi", speaker),
      h("span", checks.length ? `held in ${held} of the last ${counted(checks.length, "check")}` : "not checked yet"),
    ],
    actions: [session.writes && [outcome("It happened", true), outcome("It did not", false)], opener],
    below: place,
  });
}

function report({ checks, hit_rate, brier, bins }) {
  if (!checks) return h("p.hint", "No prediction has been checked yet.");
  return [
    figures({ Checks: checks.toLocaleString(), "Hit rate": percent(hit_rate), "Brier score": brier.toFixed(2) }),
    plot(bins, checks),
    h("p.hint", "On the dashed line, a confidence means what it says. Larger dots hold more checks."),
  ];
}

function plot(bins, checks) {
  const x = (share) => share * SIDE;
  const y = (share) => (1 - share) * SIDE;
  const grid = TICKS.map((tick) => [
    svg("path.grid", { d: `M0 ${y(tick)}H${SIDE}M${x(tick)} 0V${SIDE}` }),
    svg("text.tick", { x: x(tick), y: SIDE + 18 }, percent(tick)),
    svg("text.tick", { x: -24, y: y(tick) + 3 }, percent(tick)),
  ]);
  const dots = bins.map((bin) =>
    svg(
      "circle.dot",
      { cx: x(bin.confidence), cy: y(bin.hit_rate), r: 3 + 8 * Math.sqrt(bin.checks / checks) },
      svg("title", `${percent(bin.hit_rate)} of ${counted(bin.checks, "check")} at ${percent(bin.confidence)}`),
    ),
  );
  return svg(
    "svg.chart",
    { viewBox: `-62 -16 ${SIDE + 82} ${SIDE + 58}`, role: "img", "aria-label": "Hit rate by confidence" },
    grid,
    svg("path.ideal", { d: `M0 ${SIDE} ${SIDE} 0` }),
    dots,
    svg("text.tick", { x: SIDE / 2, y: SIDE + 36 }, "Confidence"),
    svg("text.tick", { transform: `translate(-50 ${SIDE / 2}) rotate(-90)` }, "Hit rate"),
  );
}
