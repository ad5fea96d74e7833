// The SQL box. Each query becomes the address, so the browser's history is the query history.
import { byId, html, update } from "./dom.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { addressOf, place } from "./server.js";

const grid = new Grid(byId("sql-rows"));
const editor = byId("editor");

export function showSchema(crawl) {
  update(byId("schema"), crawl.relations.map(({ name, columns, sample }) =>
    html("details", {}, html("summary", { title: name }, name),
      html("ul", {}, columns.map((column) => html("li", { title: column }, column)),
        html("li", {}, html("a", { href: addressOf({ sql: sample }) }, "Show some rows"))))));
}

function showState(outcome) {
  byId("run").textContent = grid.busy ? "Stop" : "Run";
  byId("outcome").textContent = grid.busy ? "Running…" : outcome;
}

async function run() {
  const began = performance.now();
  const loading = grid.load({ sql: editor.value });
  showState("");
  const result = await loading;
  const took = format.latency((performance.now() - began) / 1000);
  const cut = result?.more ? "Only the first " : "";
  showState(!result ? "" : `${cut}${format.plural(result.rows.length, "row")}, in ${took}`);
}

function submit() {
  if (editor.value !== place().sql) history.pushState(null, "", addressOf({ sql: editor.value }));
  run();
}

export function openSql(crawl) {
  const { sql } = place();
  editor.value = sql || editor.value || crawl.relations[0].sample;
  editor.focus();
  if (sql || !byId("sql-rows").firstChild) run();
}

export const leaveSql = () => grid.cancel();

byId("run").addEventListener("click", () => (grid.busy ? grid.cancel() : submit()));
editor.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  submit();
});
