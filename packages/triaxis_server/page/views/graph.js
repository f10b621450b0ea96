// People, places and things, and how they are related.

import { get, post } from "../api.js";
import { h, svg } from "../dom.js";
import { arrange, canvas, choice } from "../drawing.js";
import { clipped, words } from "../format.js";
import { button, empty, field, form, panel, region, submit, toggle } from "../parts.js";
import { recordRow } from "../records.js";

const MOST_PATHS = 22;
const RADIUS = 10;

export default {
  title: "Graph",
  about: "People, places and things, as read from the messages. All of it is derived.",
  render() {
    let history = false;
    const query = h("input", { type: "search", placeholder: "A name. By default, the user." });
    const picture = region();
    const mentions = region(async () => h("p.hint", "Choose an entity to see what was said of it."));
    const showMentions = (name) => mentions.load(() => timelineOf(name));
    const load = () =>
      picture.load(async () => {
        const graph = await post("subgraph", { query: query.value || "me", limit: MOST_PATHS, history });
        if (graph.edges.length) return h("div.panel", draw(graph, showMentions), legend(graph.entities));
        return empty("No relations found", "They come from sentences such as “My sister works at Acme”.");
      });
    const explore = (name = query.value) => {
      query.value = name;
      load();
      if (name.trim()) showMentions(name);
    };
    const withHistory = toggle("Include ended", ({ target }) => {
      history = target.checked;
      load();
    });
    load();
    return [
      form("form.toolbar", explore, field("Around", query), withHistory, submit("Show")),
      h(
        "div.columns",
        h(
          "div.stack",
          picture,
          panel(
            "Often mentioned",
            region(() => suggestions(explore)),
          ),
        ),
        panel("Mentions", mentions),
      ),
    ];
  },
};

const colour = (type) => `var(--type-${CSS.escape(type)}, var(--other))`;

function draw({ entities, edges }, onChoose) {
  const nodes = new Map(entities.map((entity) => [entity.name, { ...entity }]));
  const links = [...Map.groupBy(edges, (edge) => JSON.stringify([edge.subject, edge.object])).values()].map((same) => ({
    from: nodes.get(same[0].subject),
    to: nodes.get(same[0].object),
    label: same.map((edge) => words(edge.predicate)).join(", "),
    ended: same.every((edge) => edge.valid_to),
  }));
  arrange([...nodes.values()], links);
  const marker = { id: "arrow", viewBox: "0 0 8 8", refX: 2 * RADIUS + 2, refY: 4, orient: "auto" };
  return canvas(
    "Relations",
    svg(
      "marker",
      { ...marker, markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 7 },
      svg("path", { d: "M0 0 8 4 0 8z" }),
    ),
    links.map(drawLink),
    [...nodes.values()].map((node) =>
      choice(
        node.name,
        () => onChoose(node.name),
        svg("circle", { cx: node.x, cy: node.y, r: RADIUS, style: { fill: colour(node.type) } }),
        svg("text.name", { x: node.x, y: node.y + RADIUS + 16 }, clipped(node.name, 22)),
      ),
    ),
  );
}

function drawLink({ from, to, label, ended }) {
  const [x, y] = ["x", "y"].map((axis) => from[axis] + 0.58 * (to[axis] - from[axis]));
  return svg(
    ended ? "g.link.ended" : "g.link",
    svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y, "marker-end": "url(#arrow)" }),
    svg("text", { x, y: y + 4 }, label),
  );
}

function legend(entities) {
  const types = [...new Set(entities.map((entity) => entity.type))].sort();
  return h(
    "div.legend",
    types.map((type) => h("span.key", { style: { "--colour": colour(type) } }, words(type))),
  );
}

async function timelineOf(name) {
  const { entity, events } = await post("timeline", { entity: name, limit: 8 });
  if (!entity) return h("p.hint", "No entity has this name.");
  return [
    h("h3", entity.name, entity.aliases.length > 0 && h("span.hint", ` also ${entity.aliases.join(", ")}`)),
    h(
      "ul.list",
      events.toReversed().map((event) => recordRow(event.memory)),
    ),
  ];
}

async function suggestions(explore) {
  const entities = await get("mentioned", { limit: 20 });
  if (!entities.length) return h("p.hint", "No entities yet.");
  return h(
    "div.chips",
    entities.map(({ name }) => button(clipped(name, 30), () => explore(name), "outline")),
  );
}
