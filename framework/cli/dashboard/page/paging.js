// The pages of one table with one search and order. Each row is on one page, even while the crawl
// adds and changes rows; rows.c describes the two ways in which the server helps.
import { ask } from "./server.js";

const PAGE_ROWS = 100;
const KEYS_AHEAD = 10000;
const DEEPEST_ORDER = 1000000;

export class Listing {
  #order = null; // the rows' keys, as they were ordered when they were first asked for
  #orderIsWhole = false;
  #orderedAt = Date.now();
  #lastBefore = new Map(); // for rows with no key: by offset, the last row of the page before
  #pageBefore = new Map();

  constructor(question) {
    this.question = question;
  }

  // Gives the server's answer with the offsets `previous` and `next`, where there are such pages,
  // with `total` or `atLeast`, where the number of rows is known, and with `orderedAt`.
  async page(offset, signal) {
    const page = await (this.#order ? this.#laterPage(offset, signal) : this.#ask(offset, signal));
    if (page.next) this.#pageBefore.set(page.next, offset);
    const previous = this.#pageBefore.get(offset) ?? Math.max(offset - PAGE_ROWS, 0);
    return { ...page, previous: offset ? previous : undefined };
  }

  async #ask(offset, signal) {
    const order = offset < DEEPEST_ORDER ? offset + KEYS_AHEAD : 0;
    const after = this.#lastBefore.get(offset) ?? "";
    const answer = await ask("rows", { ...this.question, offset, order, after }, signal);
    if (answer.order) {
      this.#order = answer.order;
      this.#orderIsWhole = answer.order.length < order;
      return this.#placed(answer, offset);
    }
    const end = offset + answer.rows.length;
    this.#lastBefore.set(end, answer.last);
    return answer.more ? { ...answer, next: end } : { ...answer, total: end };
  }

  async #laterPage(offset, signal) {
    if (offset >= DEEPEST_ORDER) return this.#ask(offset, signal);
    const isShort = () => !this.#orderIsWhole && this.#order.length <= offset + PAGE_ROWS;
    for (let ahead = KEYS_AHEAD; isShort(); ahead *= 4) await this.#extend(offset + ahead, signal);
    const only = this.#order.slice(offset, offset + PAGE_ROWS);
    return this.#placed(await ask("rows", { ...this.question, only }, signal), offset);
  }

  async #extend(wanted, signal) {
    const { order } = await ask("rows", { ...this.question, order: wanted }, signal);
    const known = new Set(this.#order);
    // Rows that have been added above the first page do not belong below the last.
    const top = order.findIndex((key) => known.has(key));
    if (top >= 0) this.#order = [...new Set(this.#order.concat(order.slice(top)))];
    this.#orderIsWhole = order.length < wanted;
  }

  #placed(answer, offset) {
    const end = offset + (answer.more ? answer.rows.length : PAGE_ROWS);
    return {
      ...answer,
      orderedAt: this.#orderedAt,
      next: end < this.#order.length ? end : undefined,
      [this.#orderIsWhole ? "total" : "atLeast"]: this.#order.length,
    };
  }
}
