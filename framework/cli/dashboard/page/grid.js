// The answer to one question at a time, and rows as a table.
import { cellOf } from "./cells.js";
import { showDetail } from "./detail.js";
import { html } from "./dom.js";
import * as format from "./format.js";

const PREVIEW_LENGTH = 200;
const MOVES = {
  ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity,
};

// The rows are one stop for the Tab key, and the arrow keys move among them.
function lineOf(cells, index, lines, open) {
  const line = html("tr", { tabindex: index ? -1 : 0 }, cells);
  line.addEventListener("click", () => getSelection().isCollapsed && open());
  line.addEventListener("focus", () => {
    for (const each of lines) each.tabIndex = each === line ? 0 : -1;
  });
  line.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    if (event.altKey || (!move && event.key !== "Enter")) return;
    event.preventDefault();
    if (move) lines[Math.max(Math.min(index + move, lines.length - 1), 0)].focus();
    else open();
  });
  return line;
}

export const plainCell = (cell) => cellOf("td", cell, PREVIEW_LENGTH);

export function tableOf({ columns, rows }, heading = (name) => name, drawCell = plainCell) {
  const isNumeric = (index) => rows.some((row) => row[index]?.number) &&
    rows.every((row) => row[index] === null || row[index].number);
  const numeric = columns.map((_, index) => isNumeric(index));
  const lines = [];
  rows.forEach((row, index) => {
    const cells = row.map((cell, at) => drawCell(cell, columns[at]));
    cells.forEach((cell, at) => cell.classList.toggle("number", numeric[at]));
    lines.push(lineOf(cells, index, lines, () => showDetail(columns, row)));
  });
  return [
    html("table", {},
      html("thead", {}, html("tr", {}, columns.map((name, index) =>
        html("th", { class: numeric[index] && "number" }, heading(name))))),
      html("tbody", {}, lines)),
    ...(rows.length ? [] : [html("p", { class: "empty" }, "No rows.")]),
  ];
}

// Shows one answer at a time in an element. A new question ends the last, on the server too.
export class Grid {
  #running = null;

  constructor(element) {
    this.element = element;
  }

  get busy() {
    return this.#running !== null;
  }

  cancel() {
    this.#running?.abort();
    this.#running = null;
    this.element.removeAttribute("aria-busy");
  }

  say(text) {
    this.element.replaceChildren(html("p", { class: "empty" }, text));
  }

  // `ask` takes an abort signal, and `draw` makes a list of elements of its answer. Gives that
  // answer, or undefined after an error or when it was cancelled.
  async load(ask, draw) {
    this.cancel();
    const { signal } = (this.#running = new AbortController());
    this.element.setAttribute("aria-busy", "true");
    const answer = await ask(signal).catch((error) => error);
    if (signal.aborted) return undefined;
    this.cancel();
    if (answer instanceof Error) {
      this.element.replaceChildren(
        html("p", { class: "error", role: "alert" }, format.sentence(answer.message)));
      return undefined;
    }
    const headings = () => [...this.element.querySelectorAll("th a")];
    const focused = headings().indexOf(document.activeElement);
    this.element.replaceChildren(...draw(answer));
    this.element.scrollTop = 0;
    headings()[focused]?.focus();
    return answer;
  }
}
