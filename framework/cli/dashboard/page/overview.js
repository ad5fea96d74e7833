// The first screen. Each figure links to the rows behind it.
import { drawChart } from "./chart.js";
import { byId, html, update } from "./dom.js";
import * as format from "./format.js";
import { addressOf } from "./server.js";

const RECENT_SECONDS = 10;
const STATUS_COLOURS = { 1: "info", 2: "good", 3: "info", 4: "warn" };

const CHARTS = {
  throughput: {
    title: "Requests per second",
    label: format.about,
    series: [
      { name: "All", colour: "good", filled: true, of: (at) => at.requests / at.seconds },
      { name: "Failed", colour: "bad", filled: true, of: (at) => at.failed / at.seconds },
    ],
  },
  latency: {
    title: "Latency",
    label: format.latency,
    series: [
      { name: "Median", colour: "info", filled: true, of: (at) => at.median },
      { name: "95th percentile", colour: "warn", of: (at) => at.p95 },
    ],
  },
};

const sum = (list, name) => list.reduce((total, each) => total + each[name], 0);
const requestsWith = (column, value) => addressOf({ table: "creel_requests", column, value });
const muted = (...text) => html("span", { class: "muted" }, text);
const empty = (text) => html("p", { class: "empty" }, text);
const number = (text, colour = "") => html("td", { class: `number ${colour}` }, text);

const card = (id, title, aside, ...body) =>
  html("section", { class: "card", id },
    html("div", { class: "heading" }, html("h2", {}, title), aside), body);

const bar = (total, ...parts) =>
  html("div", { class: "bar" }, parts.map(([amount, colour]) =>
    amount > 0 && html("i", { class: colour, style: `width:${(100 * amount) / total}%` })));

const progress = (total, { done, failed, skipped }) =>
  bar(total, [done, "good"], [failed, "bad"], [skipped, "idle"]);

function rateOf(crawl) {
  let points = crawl.timeline;
  if (crawl.state === "running") {
    let from = points.length;
    while (from && sum(points.slice(from), "seconds") < RECENT_SECONDS) from--;
    points = points.slice(from);
  }
  return points.length ? sum(points, "requests") / sum(points, "seconds") : 0;
}

function tiles(crawl) {
  const total = crawl.done + crawl.failed + crawl.skipped + crawl.pending;
  const share = (part) => `${format.about(total ? Math.floor((1e4 * part) / total) / 100 : 0)}%`;
  const running = crawl.state === "running";
  const rate = rateOf(crawl);
  const tile = (name, value, note, href, colour = "") =>
    html(href ? "a" : "div", { class: "tile", id: `tile-${name.toLowerCase()}`, href },
      muted(name), html("b", { class: colour }, value), html("small", {}, note));
  return html("section", { class: "card", id: "totals" },
    html("div", { class: "tiles" },
      tile("Done", format.count(crawl.done), `of ${format.plural(total, "request")}`,
        requestsWith("state", "done")),
      tile("Queued", format.count(crawl.pending),
        running && rate && crawl.pending
          ? `${format.duration(Math.ceil(crawl.pending / rate))} at this rate`
          : `${share(crawl.pending)} of requests`,
        requestsWith("state", "pending")),
      tile("Failed", format.count(crawl.failed),
        share(crawl.failed) +
          (crawl.skipped ? `, and ${format.count(crawl.skipped)} skipped` : " of requests"),
        requestsWith("state", "failed"), crawl.failed ? "bad" : ""),
      tile("Items", format.count(crawl.items), `in ${format.plural(crawl.tables.length, "table")}`,
        addressOf({ table: "" })),
      tile("Rate", `${format.about(rate)}/s`,
        running ? "just now" : `over ${format.duration(sum(crawl.timeline, "seconds"))}`),
      tile("Latency", format.latency(crawl.median), `95% under ${format.latency(crawl.p95)}`)),
    progress(total, crawl));
}

function chartCard([id, { title, series }]) {
  const legend = series.map(({ name, colour }) => [html("i", { class: `dot ${colour}` }), name]);
  return card(id, title, html("span", { class: "legend muted" }, legend),
    html("div", { class: "chart", id: `${id}-chart`, "data-draws-itself": "" }));
}

const table = (headings, rows) =>
  html("div", { class: "scroll" }, html("table", { class: "list" },
    headings && html("thead", {}, html("tr", {}, headings.map((name, index) =>
      html("th", { class: index > 1 && "number" }, name)))),
    html("tbody", {}, rows.map((cells) => html("tr", {}, cells)))));

const named = (href, name, note) =>
  html("td", { class: "name" }, html("a", { href, title: name }, name),
    note && html("small", { title: note }, note));

function hosts({ hosts: shown, host_count: total }) {
  const aside = total > shown.length
    ? `the largest ${shown.length} of ${format.count(total)}` : format.plural(total, "host");
  return card("hosts", "Hosts", muted(aside), !shown.length ? empty("No requests yet.") : table(
    ["Host", "Progress", "Done", "Queued", "Failed", "Mean latency", "Size"],
    shown.map((host) => [
      named(requestsWith("host", host.name), host.name),
      html("td", { class: "meter" }, progress(host.found, host)),
      number(format.count(host.done)),
      number(format.count(host.found - host.done - host.failed - host.skipped)),
      number(format.count(host.failed), host.failed ? "bad" : "muted"),
      number(format.latency(host.latency)),
      number(format.bytes(host.bytes)),
    ])));
}

function statuses(crawl) {
  const total = sum(crawl.statuses, "count");
  const colourOf = (status) => STATUS_COLOURS[Math.floor(status / 100)] ?? "bad";
  return card("statuses", "Status codes", muted(format.plural(total, "response")),
    !total ? empty("No responses yet.") : table(null, crawl.statuses.map(({ status, count }) => [
      html("td", {}, html("a",
        { class: `pill ${colourOf(status)}`, href: requestsWith("status", status) }, status)),
      html("td", { class: "meter wide" }, bar(total, [count, colourOf(status)])),
      number(format.count(count)),
    ])));
}

const failures = (crawl) =>
  card("failures", "Failures", muted("by cause"),
    !crawl.failures.length ? empty("No request has failed.")
      : table(null, crawl.failures.map(({ cause, count, url, error }) => [
        named(requestsWith("cause", cause), cause,
          error && !cause.startsWith("http ") ? `${url}: ${error}` : url),
        number(format.count(count), "bad"),
      ])));

function fieldsOf(crawl, { name, empty_fields: unfilled }) {
  const columns = crawl.relations.find((each) => each.name === name)?.columns ?? [];
  const filled = columns.filter((column) => !column.startsWith("_") && !unfilled.includes(column));
  return [filled.join(", "), unfilled.length && `always empty: ${unfilled.join(", ")}`]
    .filter(Boolean).join("; ");
}

const items = (crawl) =>
  card("items", "Item tables",
    muted(crawl.held_items ? `${format.count(crawl.held_items)} held back` : ""),
    !crawl.tables.length ? empty("No items yet.")
      : table(null, crawl.tables.map((each) => [
        named(addressOf({ table: each.name }), each.name, fieldsOf(crawl, each)),
        number(format.count(each.rows)),
      ])));

const problems = (crawl) =>
  card("problems", "Latest problems",
    html("a", { href: addressOf({ table: "creel_errors" }) },
      `${format.plural(crawl.errors, "error")}, ${format.plural(crawl.warnings, "warning")}`),
    !crawl.problems.length ? empty("No errors or warnings.")
      : table(null, crawl.problems.map(({ at, level, source, message, url }) => [
        html("td", { class: "name" },
          html("span", { title: message },
            html("i", { class: `dot ${level === "error" ? "bad" : "warn"}`, title: level }),
            source ? `${source}: ${message}` : message),
          url && html("small", { title: url }, url)),
        number(format.clock(at), "muted"),
      ])));

const counters = (crawl) =>
  html("details", { class: "card", id: "counters" }, html("summary", {}, "Counters"),
    html("dl", {}, Object.entries(crawl.stats).map(([name, value]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, format.count(BigInt(value)))))));

export function showOverview(crawl) {
  update(byId("overview"),
    tiles(crawl), Object.entries(CHARTS).map(chartCard), hosts(crawl), statuses(crawl),
    failures(crawl), problems(crawl), items(crawl), counters(crawl));
  for (const [id, chart] of Object.entries(CHARTS)) {
    drawChart(byId(`${id}-chart`), { ...chart, points: crawl.timeline });
  }
}
