// A map of the user's topics.

import { get } from "../api.js";
import { h, svg } from "../dom.js";
import { HEIGHT, WIDTH, canvas, choice, separate } from "../drawing.js";
import { clipped, counted } from "../format.js";
import { badge, button, empty, panel, region } from "../parts.js";
import { recordRow } from "../records.js";

const SHARE_OF_CANVAS = 0.36;
const LARGEST_RADIUS = 110;
const SMALLEST_RADIUS = 9;
const SMALLEST_LABELLED = 15;
const MOST_LISTED = 40;

export default {
  title: "Domains",
  about:
    "The topics that the memories fall into. Similar ones lie close together, area shows size, and dashed ones are dormant.",
  render: () => region(map),
};

async function map() {
  const domains = await get("domains");
  if (!domains.length) return empty("No domains yet", "They form once there are enough memories on a topic.");
  const details = region();
  const bubbles = circles(domains).map((circle, index) =>
    bubble(circle, index, () => details.load(() => about(circle))),
  );
  const picture = canvas("Map of the domains", bubbles);
  bubbles[0].choose();
  const chips = domains
    .slice(0, MOST_LISTED)
    .map(({ label }, index) => button(clipped(label, 40), bubbles[index].choose, "outline"));
  const overview = h("div.stack", h("div.panel", picture), panel("Largest", h("div.chips", chips)));
  return h("div.columns", overview, panel("Typical memories", details));
}

function circles(domains) {
  const total = domains.reduce((sum, domain) => sum + domain.size, 0) || 1;
  const scale = Math.min(
    Math.sqrt((SHARE_OF_CANVAS * WIDTH * HEIGHT) / Math.PI / total),
    LARGEST_RADIUS / Math.sqrt(domains[0].size || 1),
  );
  const placed = domains.map((domain) => ({
    ...domain,
    x: WIDTH * (0.5 + 0.36 * domain.x),
    y: HEIGHT * (0.5 + 0.33 * domain.y),
    r: Math.max(SMALLEST_RADIUS, scale * Math.sqrt(domain.size)),
  }));
  separate(placed);
  return placed;
}

function bubble({ x, y, r, label, size, state }, index, onChoose) {
  const fontSize = Math.min(16, Math.max(8.5, r / 4));
  const lines = r < SMALLEST_LABELLED ? [] : label.split(", ").slice(0, Math.floor(r / fontSize));
  const line = (text, place) =>
    svg(
      "text",
      { x, y: y + (place - lines.length / 2 + 0.8) * fontSize * 1.2, "font-size": fontSize },
      clipped(text, Math.floor((3.2 * r) / fontSize)),
    );
  return choice(
    `${label}: ${counted(size, "memory", "memories")}`,
    onChoose,
    svg(`circle.bubble.${state}`, { cx: x, cy: y, r, style: { "--hue": 270 + index * 137.5 } }),
    lines.map(line),
  );
}

async function about({ id, label, size, state, declared }) {
  const members = await get("members", { domain: id, limit: 6 });
  return [
    h("h3", label),
    h(
      "div.meta",
      badge(state, state === "active" ? "good" : "plain"),
      declared && badge("declared"),
      counted(size, "memory", "memories"),
    ),
    h("ul.list", members.map(recordRow)),
  ];
}
