// The item tables, and how full each of their fields is.
import { html } from "./dom.js";
import * as format from "./format.js";
import { bar, card, empty, muted } from "./parts.js";
import { addressOf, ask } from "./server.js";

// Counting reads every row, so the page then rests for this many times as long.
const REST_FACTOR = 20;
const SHORTEST_REST_MS = 2000;

let fills = { now: [], before: [] };
let problem = null;
let countedFor = null;
let restUntil = 0;

// Calls `then` if it has counted again.
export async function countFills(crawl, then) {
  const state = JSON.stringify(
    [crawl.started_at, crawl.state, crawl.passes, crawl.done, crawl.tables]);
  const began = performance.now();
  if (state === countedFor || began < restUntil || !crawl.tables.length) return;
  restUntil = Infinity;
  const answer = await ask("rows", { fills: true }).catch((error) => error);
  const now = performance.now();
  restUntil = now + Math.max((now - began) * REST_FACTOR, SHORTEST_REST_MS);
  problem = answer instanceof Error ? answer.message : null;
  if (!problem) [fills, countedFor] = [answer.fills, state];
  then();
}

const byName = (list, name) => list?.find((each) => each.name === name);

function fieldOf({ name, filled }, table, before, isAlwaysEmpty) {
  const earlier = before?.rows && byName(before.fields, name);
  const share = filled / table.rows;
  const was = earlier ? earlier.filled / before.rows : share;
  const colour = (isAlwaysEmpty && "bad") || (share * 2 < was && "warn") || "";
  const missing = table.rows - filled;
  return html(missing ? "a" : "div", {
    class: "fill",
    href: missing > 0 && addressOf({ table: table.name, unfilled: name }),
    title: `${name}: ${missing ? `empty in ${format.plural(missing, "row")}` : "in every row"}`,
  },
  html("span", {}, name),
  html("span", { class: `number ${colour}` },
    Math.abs(was - share) >= 0.01 && html("small", {}, `was ${format.percent(was)} `),
    format.percent(share)),
  bar(table.rows, [filled, colour || "good"]));
}

function tableOf({ name, rows, empty_fields: alwaysEmpty }) {
  const counted = byName(fills.now, name);
  const before = byName(fills.before, name);
  return html("div", { class: "fills" },
    html("div", {}, html("a", { href: addressOf({ table: name }) }, name),
      html("small", {}, format.plural(rows, "row"))),
    html("div", {}, counted?.rows > 0 && counted.fields.map((field) =>
      fieldOf(field, counted, before, alwaysEmpty.includes(field.name)))));
}

export const items = (crawl) =>
  card("items", "Item tables",
    muted(crawl.held_items > 0 && `${format.count(crawl.held_items)} held back · `,
      "how full each field is"),
    html("div", { class: "scroll" },
      crawl.tables.length ? crawl.tables.map(tableOf) : empty("No items yet.")),
    problem && html("p", { class: "bad" }, `The fields could not be counted: ${problem}`));
