// The queue of background work, and the audit log.

import { change, get, session } from "../api.js";
import { h } from "../dom.js";
import { counted, moment, words } from "../format.js";
import { badge, button, empty, field, figures, notify, paged, panel, region, slices } from "../parts.js";

const ACTIONS = { "": "Everything", consolidate: "Background work", forget: "Erasures", restore: "Restores" };
const MOST_RECORDS = 1000;

export default {
  title: "Activity",
  about: "The audit log, and the work that is waiting. Neither holds any remembered text.",
  render() {
    const options = Object.entries(ACTIONS).map(([value, label]) => h("option", { value }, label));
    const action = h("select", { onchange: load }, options);
    const log = region();
    const queue = region();
    function load() {
      const records = () => get("audit", { action: action.value || null, limit: MOST_RECORDS });
      log.load(async () => paged(slices(await records()), auditRow, empty("Nothing is logged")));
      queue.load(async () => backlog(...(await Promise.all([get("queue"), get("stats")]))));
    }
    async function consolidate() {
      const failed = (await change("consolidate")).steps.filter((step) => step.error);
      notify(failed.length ? `${counted(failed.length, "step")} failed.` : "Done.", failed.length ? "bad" : "plain");
      load();
    }
    load();
    return [
      h(
        "div.toolbar",
        field("Show", action),
        h(
          "div.toolbar.aside",
          button("Refresh", load, "outline"),
          session.writes && button("Run the queue now", consolidate, "primary"),
        ),
      ),
      h("div.columns", log, panel("Queue", queue)),
    ];
  },
};

function backlog({ steps, attempts, error }, { memories, unembedded, sessions }) {
  const line = ([name, unread]) =>
    h(
      "tr",
      h("th.wide", words(name)),
      h("td.number", unread ? badge(`${unread.toLocaleString()} waiting`, "warn") : "up to date"),
    );
  return [
    figures({
      Memories: memories.toLocaleString(),
      Sessions: sessions.toLocaleString(),
      Unembedded: unembedded.toLocaleString(),
    }),
    error && h("p.failure", `The last ${counted(attempts, "run")} failed: ${error}`),
    h("table.bars", Object.entries(steps).map(line)),
  ];
}

function auditRow({ action, at, details }) {
  const { steps, errors = {}, ...rest } = details;
  const summary = steps ? Object.keys(steps).map(words).join(", ") : Object.entries(rest).map(pair).join(" · ");
  return h(
    "li.row",
    h("div.meta", badge(action, action === "forget" ? "bad" : "plain"), h("time", { datetime: at }, moment(at))),
    steps ? h("details", h("summary", summary), h("table.bars", Object.entries(steps).map(stepLine))) : h("p", summary),
    Object.entries(errors).map((failed) => h("p.failure", pair(failed))),
  );
}

const pair = ([name, value]) => `${words(name)}: ${value}`;
const stepLine = ([name, counts]) =>
  h("tr", h("th", words(name)), h("td.wide", Object.entries(counts).map(pair).join(" · ")));
