// The first screen. Each figure links to the rows behind it.
import { statusColour } from "./cells.js";
import { drawChart } from "./chart.js";
import { byId, html, update } from "./dom.js";
import { countFills, items } from "./fills.js";
import * as format from "./format.js";
import { findings, proxies, waiting } from "./health.js";
import { bar, card, empty, muted, named, number, table } from "./parts.js";
import { addressOf } from "./server.js";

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

const progress = (total, { done, failed, skipped }) =>
  bar(total, [done, "good"], [failed, "bad"], [skipped, "idle"]);

// While the crawl runs, the rate is that of `creel status`. Afterwards it is the whole pass's.
function rateOf({ per_second: recent, timeline }) {
  const seconds = sum(timeline, "seconds");
  if (recent !== null) return [recent, "just now"];
  return [seconds && sum(timeline, "requests") / seconds, `over ${format.duration(seconds)}`];
}

function tiles(crawl) {
  const total = crawl.done + crawl.failed + crawl.skipped + crawl.pending;
  const share = (part) => format.percent(total && part / total);
  const [rate, period] = rateOf(crawl);
  const tile = (name, value, note, href, colour = "") =>
    html(href ? "a" : "div", { class: "tile", id: `tile-${name.toLowerCase()}`, href },
      muted(name), html("b", { class: colour }, value), html("small", {}, note));
  return html("section", { class: "card", id: "totals" },
    html("div", { class: "tiles" },
      tile("Done", format.count(crawl.done), `of ${format.plural(total, "request")}`,
        requestsWith("state", "done")),
      tile("Queued", format.count(crawl.pending),
        crawl.seconds_left
          ? `${format.duration(crawl.seconds_left)} at this rate`
          : `${share(crawl.pending)} of requests`,
        requestsWith("state", "pending")),
      tile("Failed", format.count(crawl.failed),
        share(crawl.failed) +
          (crawl.skipped ? `, and ${format.count(crawl.skipped)} skipped` : " of requests"),
        requestsWith("state", "failed"), crawl.failed ? "bad" : ""),
      tile("Items", format.count(crawl.items), `in ${format.plural(crawl.tables.length, "table")}`,
        addressOf({ table: "" })),
      tile("Rate", `${format.about(rate)}/s`, period),
      tile("Latency", format.latency(crawl.median),
        crawl.p95 ? `95% under ${format.latency(crawl.p95)}` : "no responses yet")),
    progress(total, crawl));
}

function chartCard([id, { title, series }]) {
  const legend = series.map(({ name, colour }) => [html("i", { class: `dot ${colour}` }), name]);
  return card(id, title, html("span", { class: "legend muted" }, legend),
    html("div", {
      class: "chart", id: `${id}-chart`, "data-draws-itself": "", tabindex: 0, role: "group",
      "aria-label": `${title}; the arrow keys read its values`,
    }));
}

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
  return card("statuses", "Status codes", muted(format.plural(total, "response")),
    !total ? empty("No responses yet.") : table(null, crawl.statuses.map(({ status, count }) => [
      html("td", {}, html("a",
        { class: `pill ${statusColour(status)}`, href: requestsWith("status", status) }, status)),
      html("td", { class: "meter wide" }, bar(total, [count, statusColour(status)])),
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

let latest;

function draw() {
  const crawl = latest;
  update(byId("overview"),
    findings(crawl), tiles(crawl), waiting(crawl), Object.entries(CHARTS).map(chartCard),
    hosts(crawl), statuses(crawl), proxies(crawl), failures(crawl), problems(crawl), items(crawl),
    counters(crawl));
  for (const [id, chart] of Object.entries(CHARTS)) {
    drawChart(byId(`${id}-chart`), { ...chart, points: crawl.timeline });
  }
}

function show(crawl) {
  latest = crawl;
  draw();
  countFills(crawl, draw);
}

export default { label: "Overview", show };
