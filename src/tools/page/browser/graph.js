/** Draws the part of a graph that is in view. */
import { element } from "./element.js";

const SVG = "http://www.w3.org/2000/svg";

/**
 * @param {import("../page.js").Listing} listing
 * @param {import("../page.js").Graph} graph
 * @param {[top: number, bottom: number]} view
 * @param {(line: number) => string} classesOf
 * @param {(line: number) => void} select
 */
export function drawGraph({ lines, margin, heat }, { nodes, edges }, [top, bottom], classesOf, select) {
  const yOf = (/** @type {number} */ node) => nodes[node]?.[1] ?? 0;
  const picture = document.createElementNS(SVG, "svg");
  for (const { from, to, path } of edges) {
    if (Math.max(yOf(from), yOf(to)) < top || Math.min(yOf(from), yOf(to)) > bottom) continue;
    const edge = picture.appendChild(document.createElementNS(SVG, "path"));
    edge.setAttribute("d", path);
    if (yOf(to) <= yOf(from)) edge.setAttribute("class", "loop");
  }
  const boxes = nodes.flatMap(([x, y], index) => {
    if (y < top || y > bottom) return [];
    const properties = {
      className: `node ${classesOf(index + 1)}`,
      title: lines[index],
      onclick: () => select(index + 1),
    };
    const box = element("div", properties, element("code", {}, lines[index]), element("span", {}, margin?.[index]));
    box.style.translate = `${x}px ${y}px`;
    box.style.setProperty("--heat", `${100 * (heat?.[index] ?? 0)}%`);
    return [box];
  });
  return [picture, ...boxes];
}
