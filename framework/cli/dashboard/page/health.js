// What holds a crawl up or casts doubt on it: its waits, its proxies and its findings.
import { html } from "./dom.js";
import * as format from "./format.js";
import { card, empty, muted, named, noCard, number, table } from "./parts.js";
import { addressOf } from "./server.js";

// Short waits come and go, and the page must not jump with each.
const LINGER_MS = 15000;
const REASONS_OF_HOSTS = ["outage", "pause", "delay", "check", "retry"];
const PROXY_COLOURS = { resting: "bad", untested: "muted", working: "good" };

let waitedAt = -Infinity;

const timeLeft = (crawl, until) =>
  format.duration(Math.max(Math.round((Date.parse(until) - crawl.now_ms) / 1000), 1));

function waitsOf(crawl, { reason, count, on }) {
  const why = format.sentence(crawl.why[reason]);
  const hostOf = (name) => REASONS_OF_HOSTS.includes(reason) &&
    addressOf({ table: "creel_requests", column: "state", value: "pending", search: name });
  const rows = on.map(({ name, until }) => [
    named(hostOf(name), name, why),
    number(until && [html("div", {}, `${timeLeft(crawl, until)} more`),
      html("small", {}, `until ${format.clock(until)}`)]),
  ]);
  const more = count - on.length;
  const others = [named(null, `${format.count(more)} more`, why), number()];
  return more > 0 ? [...rows, others] : rows;
}

export function waiting(crawl) {
  if (crawl.waiting.length) waitedAt = crawl.now_ms;
  if (crawl.state !== "running" || crawl.now_ms > waitedAt + LINGER_MS) return noCard("waiting");
  return card("waiting", "Waiting for", muted("why, and until when"),
    !crawl.waiting.length ? empty("Nothing just now.")
      : table(null, crawl.waiting.flatMap((group) => waitsOf(crawl, group)), true));
}

export function proxies(crawl) {
  if (!crawl.proxies.length) return noCard("proxies");
  const inState = (state) => crawl.proxies.filter((proxy) => proxy.state === state);
  const stateOf = ({ state, until }) =>
    (until && crawl.state === "running" ? `${state}, ${timeLeft(crawl, until)} more` : state);
  return card("proxies", "Proxies",
    muted(format.count(inState("working").length), " of ", format.count(crawl.proxies.length),
      " working"),
    table(["Proxy", "State", "Answered", "Failed"],
      Object.keys(PROXY_COLOURS).flatMap(inState).map((proxy) => [
        named(null, proxy.url, proxy.error),
        html("td", {},
          html("span", { class: `pill ${PROXY_COLOURS[proxy.state]}` }, stateOf(proxy))),
        number(format.count(proxy.answers)),
        number(format.count(proxy.failures), proxy.failures ? "bad" : "muted"),
      ]), true));
}

export const findings = (crawl) =>
  html("section",
    { id: "findings", "aria-label": "Findings", hidden: !crawl.findings.length && "" },
    crawl.findings.map(({ fails, message }) => html("p", { class: fails ? "bad" : "warn" },
      html("b", {}, fails ? "Error: " : "Warning: "), message)));
