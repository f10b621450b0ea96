// What is known about the user, what it replaced, and the words that it rests on.

import { change, post, session } from "../api.js";
import { correctButton, forgetButton, retractButton } from "../dialogs.js";
import { h } from "../dom.js";
import { clipped, counted, day, words } from "../format.js";
import { badge, button, empty, field, form, notify, paged, region, toggle } from "../parts.js";
import { row, said, sources } from "../records.js";

const TYPING_PAUSE = 250;

export default {
  title: "Facts",
  about: "What is believed about the user. A correction takes effect at once.",
  render() {
    let history = false;
    let timer;
    const oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(load, TYPING_PAUSE);
    };
    const search = h("input", {
      type: "search",
      maxlength: 200,
      placeholder: "A word, a name or a kind of fact",
      oninput,
    });
    const results = region();
    function load() {
      clearTimeout(timer);
      const request = { search: search.value, history };
      const nothing = request.search
        ? empty("No fact has these words", "Try fewer words, or include the history.")
        : empty("No facts yet", "They are read from the user's own messages in the background.");
      const fetchPage = (cursor) => post("facts", { ...request, cursor });
      results.load(() => paged(fetchPage, (entry) => factRow(entry, load), nothing));
    }
    const withHistory = toggle("Include history", ({ target }) => {
      history = target.checked;
      load();
    });
    load();
    return [form("form.toolbar", load, session.clearance === "full" && field("Search", search), withHistory), results];
  },
};

function factRow({ fact, replaced, successor }, reload) {
  const { opener, place } = sources(fact.id);
  const isInferred = fact.origin === "derived";
  const confirm = async () => {
    await change("confirm", { fact_id: fact.id });
    notify("Confirmed. It now counts as the user's own word.");
    reload();
  };
  const element = row({
    content: [
      said(fact.text),
      successor && h("p.hint", "Replaced by ", h("q", { dir: "auto" }, successor.text)),
      replaced.map((old) => h("p.hint", "Replaces ", h("q", { dir: "auto" }, old.text), ` · ${period(old)}`)),
    ],
    meta: [
      badge(words(fact.subject === "self" ? fact.slot : `${fact.subject} · ${fact.slot}`), fact.layer),
      fact.negated && badge("not", "warn"),
      fact.value !== fact.text && h("bdi.value", clipped(fact.value, 60)),
      isInferred && badge("derived", "warn"),
      fact.valid_to && badge("no longer holds", "bad"),
      fact.speaker && h("bdi", fact.speaker),
      h("span", period(fact)),
      fact.message_ids.length > 1 && h("span", counted(fact.message_ids.length, "message")),
    ],
    actions: [
      opener,
      !fact.valid_to && [
        isInferred && session.writes && button("Confirm", confirm),
        correctButton(fact, reload),
        retractButton(fact, reload),
      ],
      forgetButton({ ids: [fact.id] }, reload),
    ],
    below: place,
  });
  element.classList.toggle("ended", Boolean(fact.valid_to));
  return element;
}

function period({ valid_from, valid_to }) {
  return valid_to ? `${day(valid_from)} to ${day(valid_to)}` : `since ${day(valid_from)}`;
}
