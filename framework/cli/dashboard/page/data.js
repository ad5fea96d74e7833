// Any table or view, a page at a time.
import { byId, html, update } from "./dom.js";
import * as format from "./format.js";
import { addressOf, place } from "./server.js";
import { TableView } from "./table.js";

const view = new TableView(byId("data"));

const tableIn = (crawl) => place().table || crawl.relations[0].name;

function showTableList(crawl) {
  update(byId("tables"), crawl.relations.map(({ name }) => {
    const rows = crawl.tables.find((table) => table.name === name)?.rows;
    const chosen = name === tableIn(crawl) && "page";
    return html("a", { href: addressOf({ table: name }), title: name, "aria-current": chosen },
      html("span", {}, name), rows !== undefined && html("small", {}, format.count(rows)));
  }));
}

const filter = (text, without) =>
  html("a", {
    class: "pill info", title: "Remove this filter", "aria-label": `Remove the filter ${text}`,
    href: view.changed(without),
  }, `${text} ×`);

function open(crawl) {
  const where = { ...place(), table: tableIn(crawl) };
  const { table, column, value, unfilled } = where;
  view.open({ table }, where, table, crawl.state === "running");
  byId("table-name").textContent = table;
  byId("tables").querySelector("[aria-current]")
    ?.scrollIntoView({ block: "nearest", inline: "nearest" });
  update(byId("filter"),
    column && filter(`${column}: ${value}`, { column: undefined, value: undefined }),
    unfilled && filter(`${unfilled} is empty`, { unfilled: undefined }));
}

byId("tables").addEventListener("click", () => view.forget());

export default {
  label: "Data", parameter: "table", show: showTableList, open, leave: () => view.leave(),
};
