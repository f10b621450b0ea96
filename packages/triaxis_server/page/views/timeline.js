// Everything that is remembered, a page at a time.

import { post, session } from "../api.js";
import { forget, forgetButton } from "../dialogs.js";
import { h } from "../dom.js";
import { empty, field, form, notify, paged, region } from "../parts.js";
import { labels, row, said, sources } from "../records.js";

const LAYERS = {
  episodic: "Episodes",
  personal: "Personal",
  semantic: "Semantic",
  procedural: "Procedural",
  archival: "Whole messages",
};

export default {
  title: "Timeline",
  about: "Everything that is remembered, the last stored first.",
  render() {
    const options = Object.entries(LAYERS).map(([value, label]) => h("option", { value }, label));
    const layer = h("select", { onchange: load }, options);
    const [from, to] = [0, 1].map(() => h("input", { type: "date", onchange: load }));
    const results = region();
    function load() {
      const where = {
        layer: layer.value,
        start: from.value || null,
        end: to.value ? `${to.value}T23:59:59.999999Z` : null,
      };
      const nothing = empty("Nothing here", "Try another layer, or other dates.");
      results.load(() =>
        paged(
          (cursor) => post("list", { where, cursor }),
          (each) => memoryRow(each, load),
          nothing,
        ),
      );
    }
    load();
    const filters = [field("Layer", layer), field("From", from), field("To", to)];
    return [h("div.toolbar", filters, session.writes && forgetTopic(load)), results];
  },
};

function forgetTopic(reload) {
  const topic = h("input", { type: "search", required: true, placeholder: "my salary" });
  const preview = async () => {
    if (!(await forget({ about: topic.value }).catch((error) => notify(error.message, "bad")))) return;
    topic.value = "";
    reload();
  };
  return form("form.toolbar.aside", preview, field("Forget a topic", topic), h("button.outline", "Preview"));
}

function memoryRow(record, reload) {
  const isMessage = record.layer === "archival";
  const { opener, place } = isMessage ? {} : sources(record.id);
  // A message's id is unique only within its session.
  const conditions = { ids: [record.id], session_id: isMessage ? record.session_id : null };
  return row({
    content: said(record.text),
    meta: [labels(record), record.session_id && h("bdi.session", record.session_id)],
    actions: [opener, forgetButton(conditions, reload)],
    below: place,
  });
}
