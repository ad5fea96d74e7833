// Rows from the server as a table, and one row in full.
import { byId, html } from "./dom.js";
import * as format from "./format.js";
import { ask } from "./server.js";

const PREVIEW_LENGTH = 200;

function cellOf(tag, cell, length) {
  if (cell === null) return html(tag, { class: "absent" }, "null");
  if (typeof cell === "string") return html(tag, {}, html("bdi", {}, cell.slice(0, length)));
  if ("number" in cell) return html(tag, { class: "number" }, cell.number);
  if ("blob" in cell) return html(tag, { class: "absent" }, `blob, ${format.bytes(cell.blob)}`);
  return html(tag, {}, html("bdi", {}, cell.text.slice(0, length)),
    html("span", { class: "absent" }, `… ${format.bytes(cell.bytes)} in all`));
}

function showDetail(columns, row) {
  byId("fields").replaceChildren(
    ...columns.flatMap((name, index) => [html("dt", {}, name), cellOf("dd", row[index])]));
  byId("detail").showModal();
}

function tableOf({ columns, rows }, heading) {
  const isNumeric = (index) => rows.some((row) => row[index]?.number);
  const lines = rows.map((row) => {
    const line = html("tr", { tabindex: 0 }, row.map((cell) => cellOf("td", cell, PREVIEW_LENGTH)));
    line.addEventListener("click", () => getSelection().isCollapsed && showDetail(columns, row));
    line.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      showDetail(columns, row);
    });
    return line;
  });
  return html("table", {},
    html("thead", {}, html("tr", {}, columns.map((name, index) =>
      html("th", { class: isNumeric(index) && "number" }, heading(name))))),
    html("tbody", {}, lines));
}

// Shows one query at a time in an element. A new one ends the last, on the server too.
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

  // Gives the result, or undefined after an error or when it was cancelled.
  async load(question, heading = (name) => name) {
    this.cancel();
    const { signal } = (this.#running = new AbortController());
    this.element.setAttribute("aria-busy", "true");
    const result = await ask("rows", question, signal).catch((error) => error);
    if (signal.aborted) return undefined;
    this.cancel();
    if (result instanceof Error) {
      this.element.replaceChildren(
        html("p", { class: "error", role: "alert" }, format.sentence(result.message)));
      return undefined;
    }
    this.element.replaceChildren(tableOf(result, heading));
    if (!result.rows.length) this.element.append(html("p", { class: "empty" }, "No rows."));
    this.element.scrollTop = 0;
    return result;
  }
}

byId("close").addEventListener("click", () => byId("detail").close());
byId("detail").addEventListener("mousedown", ({ target, currentTarget, offsetX }) => {
  if (target === currentTarget && offsetX < 0) currentTarget.close();
});
