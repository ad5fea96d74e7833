// What `creel diff` prints: the rows that are new, changed or gone between two passes.
import { textOf } from "./cells.js";
import { byId, html, update } from "./dom.js";
import * as format from "./format.js";
import { plainCell } from "./grid.js";
import { addressOf, ask, place } from "./server.js";
import { TableView } from "./table.js";

const KINDS = { new: "good", changed: "info", gone: "bad", unreachable: "warn" };
const CHOICES = {
  changes: byId("diff-table"),
  from: byId("diff-from"),
  to: byId("diff-to"),
  match: byId("diff-key"),
  ignore: byId("diff-ignore"),
};

function drawCell(cell, column) {
  if (cell === null) return html("td", {});
  if (column !== "change") return plainCell(cell);
  return html("td", {}, html("span", { class: `pill ${KINDS[cell]}` }, cell));
}

const view = new TableView(byId("changes"), { drawCell, afterPage });
let compared = {};
let counting = null;

function showKinds() {
  const { counts } = compared;
  const chosen = view.where.value;
  const link = (kind, count) => html("a", {
    class: `pill ${KINDS[kind] ?? "muted"}`,
    href: view.changed({ column: kind && "change", value: kind }),
    "aria-current": kind === chosen && "true",
  }, format.sentence(kind ?? "all"), counts && kind && ` ${format.count(count ?? 0)}`);
  update(byId("kinds"), link(), Object.keys(KINDS).map((kind) => link(kind, counts?.get(kind))));
}

function afterPage({ doubt, rows }, anew) {
  byId("doubt").hidden = !doubt || !rows.length;
  byId("doubt").textContent = doubt ? format.sentence(doubt) : "";
  count(anew);
}

// Counting takes as long as the first page does, so it comes second.
async function count(anew) {
  const its = compared;
  if (its.counts && !(anew && its.isLive)) return;
  counting?.abort();
  counting = new AbortController();
  const answer = await ask("rows", { diff: its.diff, count_by: "change" }, counting.signal)
    .catch(() => null);
  if (!answer) return;
  its.counts = new Map(answer.rows.map(([kind, lines]) => [kind, Number(textOf(lines))]));
  showKinds();
}

function offer(select, options, chosen) {
  update(select, options.map(([value, label]) => html("option", { value }, label)));
  select.value = chosen;
}

// Those that every compared table has. A table of pages is compared only if there is no other.
function fieldsOf(crawl, chosen) {
  const isCompared = ({ name }) =>
    (chosen ? name === chosen : name !== "page" || crawl.tables.length === 1);
  const lists = crawl.tables.filter(isCompared)
    .map((table) => crawl.relations.find(({ name }) => name === table.name)?.columns ?? []);
  return (lists[0] ?? [])
    .filter((name) => !name.startsWith("_") && lists.every((list) => list.includes(name)));
}

function open(crawl) {
  const where = place();
  const { passes } = crawl;
  const comparable = passes.length > 1;
  byId("one-pass").hidden = comparable;
  byId("comparison").hidden = !comparable;
  if (!comparable) return;

  const to = Number(where.to) || passes.at(-1);
  const from = Number(where.from) || passes.findLast((pass) => pass < to);
  const diff = {
    table: where.changes || undefined, from, to, key: where.match, ignore: where.ignore,
  };
  const id = JSON.stringify([diff, crawl.started_at, crawl.state]);
  const options = (list) => list.map((pass) => [pass, `Pass ${pass}`]);
  const isLive = crawl.state === "running";
  if (id !== compared.id) {
    compared = { id, diff, isLive };
    byId("doubt").hidden = true;
  }
  offer(CHOICES.changes, [["", "All results"], ...crawl.tables.map(({ name }) => [name, name])],
    where.changes);
  offer(CHOICES.from, options(passes.filter((pass) => pass < to)), from);
  offer(CHOICES.to, options(passes.slice(1)), to);
  const fields = (verb) => fieldsOf(crawl, where.changes).map((name) => [name, `${verb} ${name}`]);
  offer(CHOICES.match, [["", "Match by key"], ...fields("Match by")], where.match ?? "");
  offer(CHOICES.ignore, [["", "Ignore nothing"], ...fields("Ignore")], where.ignore ?? "");
  view.open({ diff }, where, `changes-${from}-${to}`, isLive);
  showKinds();
}

// The first two passes to compare may come while this view is open.
function show(crawl) {
  if (!byId("one-pass").hidden && crawl.passes.length > 1) open(crawl);
}

function leave() {
  view.leave();
  counting?.abort();
}

for (const select of Object.values(CHOICES)) {
  select.addEventListener("change", () => {
    const [changes, from, to, match, ignore] = Object.values(CHOICES).map(({ value }) => value);
    const hasSameFields = select !== CHOICES.changes;
    location.assign(addressOf({
      changes,
      from: Number(from) < Number(to) ? from : undefined,
      to,
      match: (hasSameFields && match) || undefined,
      ignore: (hasSameFields && ignore) || undefined,
    }));
  });
}

export default { label: "Changes", parameter: "changes", show, open, leave };
