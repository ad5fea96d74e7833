// Keeps the figures fresh, and shows the view that the address names.
import changes from "./changes.js";
import data from "./data.js";
import { byId, html, update } from "./dom.js";
import * as format from "./format.js";
import overview from "./overview.js";
import search from "./search.js";
import { addressOf, ask, place } from "./server.js";
import sql from "./sql.js";

const REFRESH_MS = 1000;
// After a slow answer the page rests for this many times as long, to leave the CPU to the crawl.
const REST_FACTOR = 9;
const LONGEST_REST_MS = 10000;
const NEARLY_ALL = 0.8;

// A view is shown when the address has its `parameter`. It may have `show`, for each refresh;
// `open`, for each new address; and `leave`.
const VIEWS = { overview, data, changes, pages: search, sql };
const STATE_COLOURS = { running: "good live", finished: "info", killed: "bad", failed: "bad" };

let crawl = null;
let opened = null;
let caughtUp = false;

const settled = () => crawl.done + crawl.failed + crawl.skipped;

const viewName = () =>
  Object.keys(VIEWS).findLast((name) => VIEWS[name].parameter in place()) ?? "overview";

function showHeader() {
  const isShownElsewhere = [crawl.state, "finished"].includes(crawl.reason) ||
    (viewName() === "overview" && crawl.findings.some(({ message }) => message === crawl.reason));
  const notes = [
    crawl.file,
    crawl.pass > 1 && `pass ${crawl.pass}`,
    !isShownElsewhere && crawl.reason,
    crawl.partial && `charts cover ${format.count(crawl.counted)} of ${format.count(settled())}`,
  ];
  document.title = `${crawl.spider}: ${crawl.state} – Creel`;
  update(byId("identity"),
    html("h1", {}, crawl.spider),
    html("span", { id: "state", class: `pill ${STATE_COLOURS[crawl.state] ?? "warn"}` },
      format.sentence(crawl.state)),
    html("span", { class: "muted" }, notes.filter(Boolean).join(" · ")));
  update(byId("tabs"), Object.entries(VIEWS).map(([name, { label, parameter }]) => html("a", {
    href: addressOf(parameter && { [parameter]: "" }),
    "aria-current": name === viewName() && "page",
  }, label)));
}

function show() {
  showHeader();
  if (opened) VIEWS[opened].show?.(crawl);
}

function navigate() {
  if (!crawl) return;
  if (opened !== viewName()) VIEWS[opened]?.leave?.();
  byId("detail").close();
  opened = viewName();
  for (const name of Object.keys(VIEWS)) byId(name).hidden = name !== opened;
  show();
  VIEWS[opened].open?.(crawl);
}

// Gives the time to wait before the next one.
async function refresh() {
  const began = performance.now();
  const answer = await ask("overview").catch((error) => error);
  const took = performance.now() - began;
  const failed = answer instanceof Error;
  byId("notice").hidden = !failed;
  document.body.classList.toggle("stale", failed);
  if (failed) {
    update(byId("notice"), format.sentence(answer.message));
    return REFRESH_MS;
  }
  crawl = answer;
  if (opened) show();
  else navigate();
  // The first reading is done at full speed, but a fast crawl must not be chased for ever.
  caughtUp ||= crawl.counted >= NEARLY_ALL * settled();
  if (crawl.partial && !(caughtUp && crawl.state === "running")) return 0;
  return Math.min(Math.max(REFRESH_MS, took * REST_FACTOR), LONGEST_REST_MS);
}

addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => {
  const box = byId(opened)?.querySelector("input[type=search]");
  if (event.key !== "/" || !box || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  box.select();
  box.focus();
});
for (;;) {
  const rest = await refresh();
  await new Promise((resolve) => setTimeout(resolve, rest));
  // A hidden tab is given no frames, and so asks for nothing.
  await new Promise(requestAnimationFrame);
}
