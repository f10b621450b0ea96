// The pieces that all views share: controls, and regions that load, page, fail and are empty.

import { fill, h } from "./dom.js";

const NOTICE_MILLISECONDS = 6000;
let noticeTimer;

export const badge = (text, tone = "plain") => h("span.badge", { "data-tone": tone }, text);
export const field = (label, control) => h("label.field", h("span", label), control);
export const toggle = (label, onchange) => h("label.toggle", h("input", { type: "checkbox", onchange }), label);
export const empty = (title, hint) => h("div.empty", h("strong", title), hint && h("p", hint));
export const panel = (title, ...children) => h("section.panel", { "aria-label": title }, h("h2", title), children);
export const submit = (label) => h("button.primary", { type: "submit" }, label);

export function form(selector, onSubmit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit();
  };
  return h(selector, { onsubmit }, children);
}

export function notify(text, tone = "plain") {
  const notice = document.getElementById("notice");
  fill(notice, h("p", { "data-tone": tone }, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), NOTICE_MILLISECONDS);
}

/** A button that ignores clicks while its action runs, and says if that fails. Unlike `disabled`, it keeps the focus. */
export function button(label, action, look = "quiet") {
  const element = h(`button.${look}`, { type: "button" }, label);
  element.addEventListener("click", async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    try {
      await action(element);
    } catch (error) {
      notify(error.message, "bad");
    } finally {
      element.ariaDisabled = null;
    }
  });
  return element;
}

/** An element whose `load(render)` shows what `render` resolves to, or why it failed. The latest load wins. */
export function region(first) {
  const element = h("div.region", { tabindex: -1 });
  let latest = 0;
  element.load = async (render) => {
    const turn = ++latest;
    element.ariaBusy = "true";
    const content = await render().catch((error) => failure(error, () => element.load(render)));
    if (turn !== latest) return;
    const hadFocus = element.contains(document.activeElement);
    fill(element, content).ariaBusy = null;
    if (hadFocus) element.focus({ preventScroll: true });
  };
  if (first) element.load(first);
  return element;
}

export function failure(error, retry) {
  return h("div.failure", { role: "alert" }, h("p", error.message), button("Try again", retry, "outline"));
}

/** A list that asks for one page at a time. `fetchPage(cursor)` gives `{items, cursor}`. */
export async function paged(fetchPage, renderItem, whenEmpty) {
  const list = h("ul.list");
  const more = button("Show more", () => extend(true), "outline");
  let cursor = null;
  async function extend(moveFocus) {
    const page = await fetchPage(cursor);
    const rows = page.items.map(renderItem);
    list.append(...rows);
    if (moveFocus) rows[0]?.querySelector("button")?.focus({ preventScroll: true });
    cursor = page.cursor;
    more.hidden = cursor == null;
  }
  await extend(false);
  return list.children.length ? [list, h("p.more", more)] : whenEmpty;
}

/** Page through a list that is already here. */
export function slices(items, size = 30) {
  return (cursor) => {
    const end = (cursor ?? 0) + size;
    return { items: items.slice(end - size, end), cursor: end < items.length ? end : null };
  };
}

export function figures(named) {
  return h(
    "dl.figures",
    Object.entries(named).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

export function meter(share, colour = "var(--accent)") {
  return h("span.meter", h("span", { style: { width: `${share * 100}%`, background: colour } }));
}
