// The SQL box. Each query becomes the address, so the browser's history is the query history.
import { byId, html, update } from "./dom.js";
import { Downloads } from "./download.js";
import * as format from "./format.js";
import { Grid, tableOf } from "./grid.js";
import { addressOf, ask, place } from "./server.js";

const grid = new Grid(byId("sql-rows"));
const downloads = new Downloads();
const editor = byId("editor");

function showSchema(crawl) {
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
  const question = { sql: editor.value };
  // The last query's rows must not pass for this one's. A query that is too slow to be shown can
  // still be downloaded.
  byId("sql-rows").replaceChildren();
  downloads.offer(question, "query");
  const loading = grid.load((signal) => ask("rows", question, signal), tableOf);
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

function open(crawl) {
  const { sql } = place();
  editor.value = sql || editor.value || crawl.relations[0].sample;
  editor.focus();
  if (sql || !byId("sql-rows").firstChild) run();
}

function stop() {
  if (!grid.busy) return;
  grid.cancel();
  grid.say("The query was stopped.");
}

byId("outcome").before(downloads.element);
byId("run").addEventListener("click", () => (grid.busy ? stop() : submit()));
editor.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  submit();
});

export default { label: "SQL", parameter: "sql", show: showSchema, open, leave: stop };
