// A table with its search box, its order, its pages and its downloads. The address holds them all.
import { html, update } from "./dom.js";
import { Downloads } from "./download.js";
import * as format from "./format.js";
import { Grid, tableOf } from "./grid.js";
import { Listing } from "./paging.js";
import { addressOf, place } from "./server.js";

const TYPING_PAUSE_MS = 300;
const LISTINGS_KEPT = 8;

export class TableView {
  #downloads = new Downloads();
  #listings = new Map(); // by their questions as JSON, so that Back finds the same rows
  #shown = {};
  #typing;
  #typed; // the search that typing has last put in the address

  // The section has a search box, a button to refresh, and places for the rows and the pager.
  // `afterPage` is given the page, and whether its rows were read anew.
  constructor(section, { drawCell, afterPage } = {}) {
    this.grid = new Grid(section.querySelector(".rows"));
    this.search = section.querySelector("input[type=search]");
    this.pager = section.querySelector(".pager");
    this.drawCell = drawCell;
    this.afterPage = afterPage;
    this.pager.before(this.#downloads.element);
    this.search.addEventListener("input", () => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.#goToSearch(), TYPING_PAUSE_MS);
    });
    this.search.addEventListener("blur", () => (this.#typed = undefined));
    section.querySelector(".reload").addEventListener("click", () => this.#load(true));
  }

  // The address of the first page, with some of its parts changed.
  changed(changes) {
    return addressOf({ ...this.where, offset: undefined, ...changes });
  }

  // `source` is the part of the question that names the rows; `where` is the address.
  open(source, where, fileName, isLive) {
    const { column, value, unfilled, search, sort, descending } = where;
    const question = { ...source, column, value, unfilled, search, sort, descending: !!descending };
    const before = this.#shown;
    this.where = where;
    this.#shown = { question, fileName, isLive, id: JSON.stringify(question) };
    if (this.#typed !== (search ?? "")) {
      clearTimeout(this.#typing);
      this.#typed = undefined;
      this.search.value = search ?? "";
    }
    if (JSON.stringify(source) !== this.sourceId) {
      this.grid.say("Loading…");
      update(this.pager);
    }
    this.sourceId = JSON.stringify(source);
    return this.#load(!this.#offset && (before.id !== this.#shown.id || before.isLeft));
  }

  leave() {
    clearTimeout(this.#typing);
    this.grid.cancel();
    this.forget();
  }

  // The first page will next be read anew.
  forget() {
    this.#shown.isLeft = true;
  }

  get #offset() {
    return Math.max(parseInt(this.where.offset, 10) || 0, 0);
  }

  // One search is one step of the history, however many pauses its typing had.
  #goToSearch() {
    if (this.search.value === (place().search ?? "")) return;
    const address = this.changed({ search: this.search.value || undefined });
    const continues = this.#typed !== undefined;
    this.#typed = this.search.value;
    if (continues) location.replace(address);
    else location.assign(address);
  }

  #listing(anew) {
    const { id, question } = this.#shown;
    const listing = (!anew && this.#listings.get(id)) || new Listing(question);
    this.#listings.delete(id);
    this.#listings.set(id, listing);
    if (this.#listings.size > LISTINGS_KEPT) this.#listings.delete([...this.#listings.keys()][0]);
    return listing;
  }

  #sortLink(name) {
    const { sort, descending } = this.where;
    const reverses = sort === name && !descending;
    const href = this.changed({ sort: name, descending: reverses ? 1 : undefined });
    return html("a", { href }, name, sort === name && (descending ? " ↓" : " ↑"));
  }

  #showPager({ rows, sql, previous, next, total, atLeast, orderedAt }) {
    const step = (label, offset) => html("a", {
      class: "button",
      href: offset !== undefined && this.changed({ offset: offset || undefined }),
      tabindex: offset === undefined && -1, // so that it keeps the focus on the last page
    }, label);
    const among = total ? ` of ${format.count(total)}` : atLeast && ` of ${format.count(atLeast)}+`;
    update(this.pager,
      html("span", { class: "muted", role: "status" },
        rows.length > 0 && [
          `Rows ${format.count(this.#offset + 1)} to ${format.count(this.#offset + rows.length)}`,
          among, this.#shown.isLive && orderedAt && `, as of ${format.clock(orderedAt)}`]),
      html("a", { href: addressOf({ sql }), hidden: !this.#shown.question.table && "" },
        "Edit as SQL"),
      html("span", { class: "steps" }, step("Previous", previous), step("Next", next)));
  }

  async #load(anew) {
    const listing = this.#listing(anew);
    this.#downloads.offer(listing.question, this.#shown.fileName);
    const page = await this.grid.load((signal) => listing.page(this.#offset, signal),
      (answer) => tableOf(answer, (name) => this.#sortLink(name), this.drawCell));
    if (page) {
      this.#showPager(page);
      this.afterPage?.(page, anew);
    } else if (!this.grid.busy) {
      update(this.pager);
    }
  }
}
