// Pairs of facts that cannot both be right.

import { change, get, session } from "../api.js";
import { h } from "../dom.js";
import { day, words } from "../format.js";
import { badge, button, empty, notify, paged, region, slices } from "../parts.js";
import { row, said, sources } from "../records.js";

export default {
  title: "Conflicts",
  about: "Facts that cannot both be right. Both stay current until one is chosen.",
  render() {
    const results = region();
    const nothing = empty("No open conflicts", "One appears when the user gives two birthdays, say.");
    const load = () =>
      results.load(async () => paged(slices(await get("conflicts")), (each) => conflictRow(each, load), nothing));
    load();
    return results;
  },
};

function conflictRow(conflict, reload) {
  const side = (fact) => {
    const { opener, place } = sources(fact.id);
    const keep = async () => {
      await change("resolve", { conflict_id: conflict.id, keep: fact.id });
      notify("Resolved. The other fact is now history.");
      reload();
    };
    return row({
      content: said(fact.text),
      meta: [badge(words(fact.slot), fact.layer), h("span", `said ${day(fact.valid_from)}`)],
      actions: [opener, session.writes && button("Keep this", keep, "outline")],
      below: place,
    });
  };
  return h("li.row", h("p.hint", { dir: "auto" }, conflict.question), h("ul.pair", conflict.facts.map(side)));
}
