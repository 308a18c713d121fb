/** One column: a choice of listings, a search box, and the lines in view, which are the only ones in the document. */
import { element } from "./element.js";
import { drawGraph } from "./graph.js";
import { highlight } from "./highlight.js";

/** @typedef {import("../page.js").Listing} Listing */
/** @typedef {import("../page.js").Span} Span */

/** In pixels, as in the style sheet. */
const ROW_HEIGHT = 19;
const SPARE_ROWS = 20;
const MARKS = ["", "weak", "strong"];

export class Column {
  /** For each listing that has lit lines, an index into `MARKS` by line. @type {Map<number, Uint8Array>} */
  marks = new Map();
  /** @type {{listing: number, line: number} | undefined} */
  selected;
  /** The line last jumped to, from which the next jump starts. */
  cursor = 0;

  /** @param {Listing[]} listings @param {number[]} own @param {(listing: number, line: number) => void} select */
  constructor(listings, own, select) {
    this.listings = listings;
    this.select = select;
    this.own = own;
    this.shown = own[0] ?? 0;
    this.chooser = element("select", { ariaLabel: "Listing", disabled: own.length === 1 });
    this.chooser.append(...own.map((id) => element("option", { value: String(id) }, listings[id]?.title)));
    this.chooser.onchange = () => this.show(Number(this.chooser.value));
    this.search = element("input", { type: "search", placeholder: "Find, or :line", ariaLabel: "Find in the listing" });
    this.search.oninput = () => this.search.setCustomValidity("");
    this.search.onkeydown = ({ key, shiftKey }) => {
      if (key !== "Enter") return;
      const line = this.find(this.search.value, shiftKey ? -1 : 1);
      this.search.setCustomValidity(line ? "" : "Not found");
      if (!line) return;
      select(this.shown, line);
      this.reveal(this.shown, line);
    };
    const stepper = (/** @type {number} */ step, /** @type {string} */ title, /** @type {string} */ text) =>
      element("button", { title, ariaLabel: title, onclick: () => this.stepThroughMarks(step) }, text);
    this.tally = element("span", {});
    const steppers = [stepper(-1, "Previous lit lines", "↑"), stepper(1, "Next lit lines", "↓")];
    this.stepping = element("span", { className: "stepping" }, this.tally, ...steppers);

    this.rows = element("div", { className: "rows" });
    this.sheet = element("div", { className: "sheet" }, this.rows);
    this.scroller = element("div", { className: "scroller", tabIndex: 0, onscroll: () => this.draw() }, this.sheet);
    this.rows.onclick = ({ clientY }) => {
      const line = Math.floor((clientY - this.sheet.getBoundingClientRect().top) / ROW_HEIGHT) + 1;
      // The end of a drag that selects text is no click on a line.
      if (!this.listing.graph && getSelection()?.isCollapsed) select(this.shown, line);
    };
    this.scroller.onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!step || !this.listing.lines.length) return;
      event.preventDefault();
      const line = Math.min(Math.max(this.cursor + step, 1), this.listing.lines.length);
      select(this.shown, line);
      this.reveal(this.shown, line);
    };
    this.overview = element("canvas", { className: "overview", width: 1, height: 400 });
    this.overview.onclick = ({ offsetY }) =>
      this.reveal(this.shown, Math.ceil((offsetY / this.overview.clientHeight) * this.listing.lines.length));

    const bar = element("div", { className: "bar" }, this.chooser, this.stepping, this.search);
    const body = element("div", { className: "body" }, this.scroller, this.overview);
    this.root = element("section", { className: "column" }, bar, body);
    new ResizeObserver(() => this.refresh()).observe(this.scroller);
  }

  get listing() {
    return /** @type {Listing} */ (this.listings[this.shown]);
  }

  /** @param {number} id */
  show(id) {
    if (id === this.shown) return;
    this.shown = id;
    this.cursor = 0;
    this.chooser.value = String(id);
    this.scroller.scrollTo(0, 0);
    this.refresh();
    this.stepThroughMarks(1);
  }

  /** Scrolls only if the line is out of view. @param {number} id @param {number} line */
  reveal(id, line) {
    this.show(id);
    this.cursor = line;
    const { scrollTop, clientHeight } = this.scroller;
    const node = this.listing.graph?.nodes[line - 1];
    const [top, height] = node ? [node[1], 3 * ROW_HEIGHT] : [(line - 1) * ROW_HEIGHT, ROW_HEIGHT];
    if (top < scrollTop || top + height > scrollTop + clientHeight) this.scroller.scrollTop = top - clientHeight / 3;
    this.draw();
  }

  /** The next line from the cursor that passes the test, going round at the ends. */
  seek(/** @type {(line: number) => boolean} */ passes, /** @type {number} */ step) {
    const { length } = this.listing.lines;
    for (let distance = 1; distance <= length; distance++) {
      const line = ((this.cursor - 1 + step * distance + 2 * length) % length) + 1;
      if (passes(line)) return line;
    }
    return undefined;
  }

  /** @param {string} query @param {number} step */
  find(query, step) {
    if (/^:\d+$/.test(query)) return this.seek((line) => line === Number(query.slice(1)), step);
    const sought = query.toLowerCase();
    return this.seek((line) => this.listing.lines[line - 1]?.toLowerCase().includes(sought) ?? false, step);
  }

  /** @param {number} step */
  stepThroughMarks(step) {
    const marks = this.marks.get(this.shown) ?? [];
    const line = this.seek((at) => (marks[at] ?? 0) > (marks[at - 1] ?? 0), step);
    if (line) this.reveal(this.shown, line);
  }

  /** Lights up the spans that are in this column, and goes to the first. @param {Span[]} strong @param {Span[]} weak */
  light(strong, weak) {
    const isOwn = (/** @type {Span} */ [id]) => this.own.includes(id);
    this.marks.clear();
    for (const [strength, spans] of [weak, strong].entries()) {
      for (const [id, first, last] of spans.filter(isOwn)) {
        const marks = this.marks.get(id) ?? new Uint8Array((this.listings[id]?.lines.length ?? 0) + 1);
        this.marks.set(id, marks.fill(strength + 1, first, last + 1));
      }
    }
    // The listing that the user chose stays while it has something to show.
    const candidates = (strong.some(isOwn) ? strong : weak).filter(isOwn);
    const target = candidates.find(([id]) => id === this.shown) ?? candidates[0];
    if (target) this.reveal(target[0], target[1]);
    this.refresh();
  }

  refresh() {
    const { lines, margin = [], heat = [], graph } = this.listing;
    const widest = (/** @type {string[]} */ texts) => texts.reduce((most, { length }) => Math.max(most, length), 0);
    const sheetHeight = graph?.height ?? lines.length * ROW_HEIGHT;
    this.sheet.classList.toggle("graph", graph !== undefined);
    this.sheet.style.width = graph ? `${graph.width}px` : "";
    this.sheet.style.height = `${sheetHeight}px`;
    this.sheet.style.setProperty("--numbers", `${String(lines.length).length}ch`);
    this.sheet.style.setProperty("--margin", `${widest(margin)}ch`);
    for (const option of this.chooser.options) {
      const id = Number(option.value);
      option.textContent = `${this.listings[id]?.title}${this.marks.has(id) && this.own.length > 1 ? " •" : ""}`;
    }

    const marks = this.marks.get(this.shown) ?? new Uint8Array();
    const lit = marks.reduce((sum, mark) => sum + Number(mark > 0), 0);
    this.stepping.hidden = lit === 0;
    this.tally.textContent = `${lit.toLocaleString("en")} lit`;

    const { height } = this.overview;
    const pen = /** @type {CanvasRenderingContext2D} */ (this.overview.getContext("2d"));
    pen.clearRect(0, 0, 1, height);
    pen.fillStyle = getComputedStyle(this.overview).color;
    const shades = new Float32Array(height);
    for (const index of lines.keys()) {
      const y = Math.floor(((graph?.nodes[index]?.[1] ?? index * ROW_HEIGHT) / sheetHeight) * height);
      shades[y] = Math.max(shades[y] ?? 0, lit > 0 ? (marks[index + 1] ?? 0) ** 2 / 4 : (heat[index] ?? 0));
    }
    for (const [y, shade] of shades.entries()) {
      pen.globalAlpha = shade;
      pen.fillRect(0, y, 1, Math.ceil(height / lines.length));
    }
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const { graph } = this.listing;
    if (graph) {
      const spare = SPARE_ROWS * ROW_HEIGHT;
      const view = /** @type {[number, number]} */ ([scrollTop - spare, scrollTop + clientHeight + spare]);
      const select = (/** @type {number} */ line) => this.select(this.shown, line);
      this.rows.style.top = "0";
      this.rows.replaceChildren(...drawGraph(this.listing, graph, view, (line) => this.classesOf(line), select));
      return;
    }
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const lines = this.listing.lines.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    this.rows.style.top = `${first * ROW_HEIGHT}px`;
    this.rows.replaceChildren(...lines.map((text, offset) => this.drawRow(text, first + offset + 1)));
  }

  /** @param {number} line */
  classesOf(line) {
    const { tones } = this.listing;
    const isSelected = this.selected?.listing === this.shown && this.selected.line === line;
    const mark = MARKS[this.marks.get(this.shown)?.[line] ?? 0];
    const classes = ["row", mark, tones?.[line - 1], isSelected && "selected", line === this.cursor && "cursor"];
    return classes.filter(Boolean).join(" ");
  }

  /** @param {string} text @param {number} line */
  drawRow(text, line) {
    const { language, margin, heat } = this.listing;
    const note = margin && element("span", { className: "margin" }, margin[line - 1]);
    const gutter = element("span", { className: "gutter" }, note, element("span", { className: "line" }, String(line)));
    gutter.style.setProperty("--heat", `${100 * (heat?.[line - 1] ?? 0)}%`);
    const code = element("code", {}, ...highlight(text, language));
    return element("div", { className: this.classesOf(line) }, gutter, code);
  }
}
