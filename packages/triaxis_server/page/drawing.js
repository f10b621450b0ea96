// Placing things on a chart. The same input always gives the same picture.

import { svg } from "./dom.js";

export const WIDTH = 760;
export const HEIGHT = 560;

const ROUNDS = 300;
const GOLDEN_ANGLE = 2.4;

export function canvas(label, ...children) {
  return svg("svg.chart", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": label }, children);
}

/** A part of a chart that is chosen by mouse or keyboard, one at a time. */
export function choice(label, onChoose, ...children) {
  const element = svg("g.choice", { tabindex: 0, role: "button", "aria-label": label }, svg("title", label), children);
  element.choose = () => {
    for (const other of element.parentNode.querySelectorAll(".choice")) other.ariaPressed = String(other === element);
    onChoose();
  };
  element.addEventListener("click", element.choose);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    element.choose();
  });
  return element;
}

/** Push circles `{x, y, r}` apart until they do not overlap, keeping them on the canvas. */
export function separate(circles) {
  for (let round = 0; round < ROUNDS; round++) {
    eachPair(circles, (a, b, distance) => Math.max(0, a.r + b.r + 8 - distance) / 2);
    for (const circle of circles) {
      circle.x = Math.min(WIDTH - circle.r - 12, Math.max(circle.r + 12, circle.x));
      circle.y = Math.min(HEIGHT - circle.r - 12, Math.max(circle.r + 12, circle.y));
    }
  }
}

/** Give nodes an `x` and a `y`, so that distances on the canvas follow distances along the links `{from, to}`. */
export function arrange(nodes, links) {
  const hops = hopsBetween(nodes, links);
  nodes.forEach((node, index) => {
    node.x = Math.sqrt(index) * Math.cos(index * GOLDEN_ANGLE);
    node.y = Math.sqrt(index) * Math.sin(index * GOLDEN_ANGLE);
  });
  for (let round = 0; round < ROUNDS; round++) {
    const step = 4 * 0.98 ** round;
    eachPair(nodes, (a, b, distance) => {
      const wanted = hops.get(a).get(b) ?? 2.5;
      return (Math.min(1, step / wanted ** 2) * (wanted - distance)) / 2;
    });
  }
  stretch(nodes, "x", WIDTH, 80);
  stretch(nodes, "y", HEIGHT, 44);
}

function hopsBetween(nodes, links) {
  const ways = links.flatMap(({ from, to }) => [
    [from, to],
    [to, from],
  ]);
  const hopsFrom = (start) => {
    const hops = new Map([[start, 0]]);
    for (const [node, count] of hops) {
      for (const [from, to] of ways) if (from === node && !hops.has(to)) hops.set(to, count + 1);
    }
    return hops;
  };
  return new Map(nodes.map((node) => [node, hopsFrom(node)]));
}

/** Move each two points away from each other by what `push` returns. */
function eachPair(points, push) {
  points.forEach((a, index) => {
    for (const b of points.slice(index + 1)) {
      const distance = Math.hypot(b.x - a.x, b.y - a.y);
      const angle = distance ? Math.atan2(b.y - a.y, b.x - a.x) : index * GOLDEN_ANGLE;
      const amount = push(a, b, distance);
      a.x -= amount * Math.cos(angle);
      a.y -= amount * Math.sin(angle);
      b.x += amount * Math.cos(angle);
      b.y += amount * Math.sin(angle);
    }
  });
}

function stretch(nodes, axis, size, margin) {
  const values = nodes.map((node) => node[axis]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const scale = Math.min(280, (size - 2 * margin) / (high - low));
  for (const node of nodes) node[axis] = size / 2 + (node[axis] - (low + high) / 2) * scale;
}
