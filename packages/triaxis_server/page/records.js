// Memories and messages, and the words behind them.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { clipped, day } from "./format.js";
import { badge, button } from "./parts.js";

const LONGEST_TEXT = 600;

/** Remembered text. A long one is cut until it is asked for. */
export function said(text) {
  const element = h("p.said", { dir: "auto" });
  const shown = clipped(text, LONGEST_TEXT);
  return fill(element, shown, shown !== text && button("Show all", () => fill(element, text)));
}

/** Where a memory stands, who said it and when. */
export function labels(record) {
  return [
    badge(record.tense === "prospective" ? "prediction" : record.layer, record.layer),
    record.origin === "derived" && badge("derived", "warn"),
    record.superseded && badge("superseded", "bad"),
    h("bdi", record.speaker ?? record.role),
    h("time", { datetime: record.at, title: record.at }, day(record.at)),
  ];
}

/** A row of a list: its content, then a line of labels and actions, then whatever an action opens. */
export function row({ content, meta, actions, below }) {
  return h("li.row", content, h("div.foot", h("div.meta", meta), h("div.actions", actions)), below);
}

export const recordRow = (record) => row({ content: said(record.text), meta: labels(record) });

/** A button that shows and hides the messages behind a memory, and the place where they appear. */
export function sources(memoryId) {
  const place = h("div.sources");
  const opener = button("Sources", async () => {
    const opening = opener.ariaExpanded === "false";
    fill(place, opening && quoted(await get("sources", { memory_id: memoryId })));
    opener.ariaExpanded = String(opening);
  });
  opener.ariaExpanded = "false";
  return { opener, place };
}

function quoted(messages) {
  if (!messages.length) return h("p.hint", "No message of this user's stands behind it.");
  return messages.map((message) =>
    h("blockquote", said(message.text), h("div.meta", labels(message).slice(1), message.session_id)),
  );
}
