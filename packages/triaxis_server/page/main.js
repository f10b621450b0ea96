// The frame around the views: the token, the user and the navigation.

import { get, session, takeToken } from "./api.js";
import { fill, h } from "./dom.js";
import { counted } from "./format.js";
import { badge, empty, failure, field } from "./parts.js";
import activity from "./views/activity.js";
import conflicts from "./views/conflicts.js";
import domains from "./views/domains.js";
import facts from "./views/facts.js";
import graph from "./views/graph.js";
import predictions from "./views/predictions.js";
import recall from "./views/recall.js";
import timeline from "./views/timeline.js";

const VIEWS = new Map(Object.entries({ recall, facts, conflicts, timeline, graph, domains, predictions, activity }));
const main = document.getElementById("view");
const conflictCount = h("span.count");

async function start() {
  session.user = null;
  try {
    Object.assign(session, await get("session"));
  } catch (error) {
    return fill(main, failure(error, start));
  }
  if (!session.users.length) {
    return fill(main, empty("This store has no memories yet", "Add some with “triaxis import” or “triaxis add”."));
  }
  const last = sessionStorage.getItem("user");
  const links = [...VIEWS].map(([name, view]) =>
    h("a", { href: `#${name}` }, view.title, view === conflicts && conflictCount),
  );
  fill(document.getElementById("views"), links);
  choose(session.users.includes(last) ? last : session.users[0]);
  fill(document.getElementById("user"), userPicker());
}

function userPicker() {
  const options = session.users.map((user) => h("option", { value: user, selected: user === session.user }, user));
  const onchange = ({ target }) => target.value && choose(target.value);
  if (!session.more_users) return field("User", h("select", { onchange }, options));
  const input = h("input", { list: "users", value: session.user, onchange });
  return [field("User", input), h("datalist", { id: "users" }, options)];
}

function choose(user) {
  session.user = user;
  sessionStorage.setItem("user", user);
  show();
  summarise();
}

function show() {
  const name = VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "recall";
  const view = VIEWS.get(name);
  document.title = `${view.title} · Triaxis`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  fill(main, h("header", h("h1", view.title), h("p", view.about)), view.render());
  (main.querySelector("[data-first]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function summarise() {
  const { user } = session;
  // The view reports a failure, so the sidebar just stays blank.
  const [stats, open] = await Promise.all([get("stats"), get("conflicts")]).catch(() => []);
  if (user !== session.user) return;
  fill(conflictCount, open?.length > 0 && open.length);
  fill(
    document.getElementById("summary"),
    stats && [h("p", counted(stats.memories, "memory", "memories")), h("p", counted(stats.messages, "message"))],
    !session.writes && badge(session.clearance === "full" ? "read only" : "personal data hidden", "warn"),
  );
}

addEventListener("changed", summarise);
addEventListener("hashchange", () => (takeToken() ? start() : session.user && show()));
addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  if (event.key !== "/" || !search || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  search.focus();
});
takeToken();
start();
