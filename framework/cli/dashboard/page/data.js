// Any table or view, a page at a time.
import { byId, html, update } from "./dom.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { addressOf, place } from "./server.js";

const PAGE_ROWS = 100;
const TYPING_PAUSE_MS = 300;

const grid = new Grid(byId("table-rows"));
let current = {};
let typing;

const tableIn = (crawl) => place().table || crawl.relations[0].name;
const changed = (changes) => addressOf({ ...current, offset: undefined, ...changes });

export function showTableList(crawl) {
  update(byId("tables"), crawl.relations.map(({ name }) => {
    const rows = crawl.tables.find((table) => table.name === name)?.rows;
    const chosen = name === tableIn(crawl) && "page";
    return html("a", { href: addressOf({ table: name }), title: name, "aria-current": chosen },
      html("span", {}, name), rows !== undefined && html("small", {}, format.count(rows)));
  }));
}

function sortLink(name) {
  const sorted = current.sort === name;
  const descending = sorted && !current.descending ? "1" : undefined;
  return html("a", { href: changed({ sort: name, descending }) },
    name, sorted && (current.descending ? " ↓" : " ↑"));
}

function showPager({ rows, more, sql }, offset) {
  const step = (label, allowed, to) =>
    html("a", { class: "button", href: allowed && changed({ offset: to }) }, label);
  update(byId("pager"),
    html("span", { class: "muted" }, rows.length
      ? `Rows ${format.count(offset + 1)} to ${format.count(offset + rows.length)}` : ""),
    html("a", { class: "push", href: addressOf({ sql }) }, "Edit as SQL"),
    step("Previous", offset > 0, Math.max(offset - PAGE_ROWS, 0)),
    step("Next", more, offset + rows.length));
}

async function load() {
  const offset = Math.max(parseInt(current.offset, 10) || 0, 0);
  const result = await grid.load(
    { ...current, offset, descending: Boolean(current.descending) }, sortLink);
  if (result) showPager(result, offset);
  else if (!grid.busy) update(byId("pager"));
}

export function openData(crawl) {
  current = { ...place(), table: tableIn(crawl) };
  delete current.key;
  byId("table-name").textContent = current.table;
  if (document.activeElement !== byId("search")) byId("search").value = current.search ?? "";
  const href = changed({ column: undefined, value: undefined });
  update(byId("filter"), current.column && html("a",
    { class: "pill info", title: "Remove this filter", href },
    `${current.column}: ${current.value} ×`));
  load();
}

export function leaveData() {
  clearTimeout(typing);
  grid.cancel();
}

byId("reload").addEventListener("click", load);
byId("search").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(
    () => location.replace(changed({ search: target.value || undefined })), TYPING_PAUSE_MS);
});
