// One value from the server as an element; rows.c gives its forms.
import { html } from "./dom.js";
import * as format from "./format.js";

const STATUS_COLOURS = { 1: "info", 2: "good", 3: "info", 4: "warn" };

export const statusColour = (status) => STATUS_COLOURS[Math.floor(status / 100)] ?? "bad";
export const textOf = (cell) => cell?.number ?? cell?.text ?? cell;

export function cellOf(tag, cell, length) {
  if (cell === null) return html(tag, { class: "absent" }, "null");
  if (typeof cell === "string") return html(tag, {}, html("bdi", {}, cell.slice(0, length)));
  if ("number" in cell) return html(tag, { class: "number" }, cell.number);
  if ("blob" in cell) return html(tag, { class: "absent" }, `blob, ${format.bytes(cell.blob)}`);
  return html(tag, {}, html("bdi", {}, cell.text.slice(0, length)),
    html("span", { class: "absent" }, `… ${format.bytes(cell.bytes)} in all`));
}
