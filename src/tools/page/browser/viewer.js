/** Builds the page from its data, and follows the links of the selected line. */
import { Column } from "./column.js";
import { element } from "./element.js";

/** @type {import("../page.js").Page} */
const page = JSON.parse(document.getElementById("page")?.textContent ?? "");

const MOST_CARDS = 40;

const columns = page.columns.map((own) => new Column(page.listings, own, select));
const cards = element("aside", { ariaLive: "polite" }, element("p", { className: "hint" }, page.hint));
const columnOf = (/** @type {number} */ listing) => columns.find(({ own }) => own.includes(listing));

/** @param {import("../page.js").Card} card */
function drawCard({ title, badge, code, text, places = [] }) {
  const jumps = places.flatMap(({ span: [listing, line], text: description }) => [
    element(
      "button",
      { className: "place", onclick: () => columnOf(listing)?.reveal(listing, line) },
      `${page.listings[listing]?.title}:${line}`,
    ),
    element("span", {}, description),
  ]);
  return element(
    "article",
    {},
    element("h2", {}, title, badge && element("span", { className: `badge ${badge.tone}` }, badge.text)),
    code && element("code", {}, code),
    text && element("p", {}, text),
    element("div", { className: "places" }, ...jumps),
  );
}

/** @param {number} listing @param {number} line */
function select(listing, line) {
  const links = page.links.filter(({ spans }) =>
    spans.some(([id, first, last]) => id === listing && first <= line && line <= last),
  );
  const [strong = [], weak = []] = [false, true].map((wanted) =>
    links.filter(({ isWeak = false }) => isWeak === wanted).flatMap(({ spans }) => spans),
  );
  for (const column of columns) {
    const isSource = column === columnOf(listing);
    column.selected = isSource ? { listing, line } : undefined;
    if (isSource) column.cursor = line;
    column.light(isSource ? [] : strong, isSource ? [] : weak);
  }

  const all = links.flatMap(({ card }) => card ?? []);
  const rest = all.length > MOST_CARDS ? `And ${all.length - MOST_CARDS} more.` : "";
  const note = links.length === 0 ? "Nothing is linked to this line." : rest;
  cards.replaceChildren(...all.slice(0, MOST_CARDS).map(drawCard), element("p", { className: "hint" }, note));
  cards.scrollTo(0, 0);
  history.replaceState(null, "", `#${listing}:${line}`);
}

function selectFromAddress() {
  const [listing = -1, line = 0] = location.hash ? location.hash.slice(1).split(":").map(Number) : (page.start ?? []);
  if (page.listings[listing]?.lines[line - 1] === undefined) return;
  columnOf(listing)?.reveal(listing, line);
  select(listing, line);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  for (const column of columns) column.refresh();
}

const main = element("main", {}, ...columns.map(({ root }) => root));
if (page.widths) main.style.gridTemplateColumns = page.widths.map((width) => `minmax(300px, ${width}fr)`).join(" ");
document.body.classList.toggle("short-cards", page.hasShortCards === true);

document.title = `${page.title} · glasscl`;
document.body.append(
  element(
    "header",
    {},
    element("span", { className: "brand" }, "glasscl"),
    element("h1", {}, page.title),
    element("code", { title: page.subtitle }, page.subtitle),
    element("button", { title: "Light or dark", ariaLabel: "Light or dark", onclick: switchTheme }, "◐"),
  ),
  main,
  cards,
);
for (const column of columns) column.refresh();
addEventListener("hashchange", selectFromAddress);
selectFromAddress();
