// Building elements. A string child always becomes a text node, so remembered text is never read as markup.

const SVG = "http://www.w3.org/2000/svg";

/** Make an HTML element from "tag.class.class", optional attributes and `on…` handlers, and children. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

/** The same, for SVG. */
export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS(SVG, tag), selector, rest);
}

/** Replace an element's children. Nested lists are flattened, and null, undefined, false and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const { style = {}, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  // The page's policy forbids the style attribute.
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.classList.add(...classes);
  return fill(element, rest);
}
