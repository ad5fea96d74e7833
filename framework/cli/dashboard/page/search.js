// What `creel search` finds: the stored pages that hold some words.
import { byId, html } from "./dom.js";
import { Downloads } from "./download.js";
import * as format from "./format.js";
import { Grid } from "./grid.js";
import { addressOf, ask, place } from "./server.js";

const MOST_FOUND = 100;
const LONGEST_TEXT = 400;

const grid = new Grid(byId("found"));
const downloads = new Downloads();
const box = byId("words");

// Splitting by a pattern with one group puts what matched at the odd places.
function marked(text, words) {
  const terms = words.match(/[\p{L}\p{N}]+/gu)?.sort((one, other) => other.length - one.length);
  const shown = text.slice(0, LONGEST_TEXT);
  if (!terms) return shown;
  const pattern = new RegExp(`(?<![\\p{Script=Latin}\\p{N}])(${terms.join("|")})`, "giu");
  return shown.split(pattern).map((part, index) => (index % 2 ? html("mark", {}, part) : part));
}

function listOf(pages, words) {
  if (!pages.length) return [html("p", { class: "empty" }, "No stored page has every word.")];
  return [html("ol", { class: "found" }, pages.map(({ url, title, snippet }) => html("li", {},
    html("a", { href: addressOf({ table: "creel_requests", column: "final_url", value: url }) },
      html("bdi", {}, marked(title || url, words))),
    html("small", {}, url),
    html("p", {}, html("bdi", {}, marked(snippet, words))))))];
}

async function open() {
  const { words } = place();
  box.value = words;
  box.focus();
  grid.cancel();
  downloads.offer();
  byId("found-count").textContent = "";
  if (!words.trim()) {
    grid.say('Finds the stored pages that have every word. "Quoted words" must be neighbours, ' +
      "and a * ends a prefix.");
    return;
  }
  grid.say("Searching… Pages that are not in the index yet are added first.");
  const pages = await grid.load((signal) => ask("rows", { words }, signal),
    (answer) => listOf(answer, words));
  if (!pages?.length) return;
  byId("found-count").textContent =
    `${pages.length === MOST_FOUND ? "The best " : ""}${format.plural(pages.length, "page")}`;
  downloads.offer({ words }, "search");
}

byId("found-count").before(downloads.element);
byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value !== place().words) history.pushState(null, "", addressOf({ words: box.value }));
  open();
});

export default { label: "Search", parameter: "words", open, leave: () => grid.cancel() };
