// The pages of one table with one search and order. Each row is on one page, even while the crawl
// adds and changes rows; rows.c describes the two ways in which the server helps.
import { ask } from "./server.js";

const PAGE_ROWS = 100;
const KEYS_AHEAD = 10000;
const DEEPEST_ORDER = 1000000;
// For rows with no key. Two passes are compared anew for each answer, so those come in larger ones.
const ROWS_AHEAD = 1000;
const CHANGES_AHEAD = 7000;

export class Listing {
  #order = null; // the rows' keys, as they were ordered when they were first asked for
  #orderIsWhole = false;
  #orderedAt = Date.now();
  #kept = null; // for rows with no key: all that have been read, from the offset `first` on
  #pageBefore = new Map();

  constructor(question) {
    this.question = question;
  }

  // Gives the server's answer with the offsets `previous` and `next`, where there are such pages,
  // with `total` or `atLeast`, where the number of rows is known, and with `orderedAt`.
  async page(offset, signal) {
    const page = await (this.#order ? this.#laterPage(offset, signal)
      : this.#keeps(offset) ? this.#keptPage(offset, signal) : this.#ask(offset, signal));
    if (page.next) this.#pageBefore.set(page.next, offset);
    const previous = this.#pageBefore.get(offset) ?? Math.max(offset - PAGE_ROWS, 0);
    return { ...page, previous: offset ? previous : undefined };
  }

  async #ask(offset, signal) {
    const order = offset < DEEPEST_ORDER ? offset + KEYS_AHEAD : 0;
    const answer = await this.#read({ offset, order, after: "" }, signal);
    if (answer.order) {
      this.#order = answer.order;
      this.#orderIsWhole = answer.order.length < order;
      return this.#placed(answer, offset);
    }
    if (answer.names) {
      this.#kept = { first: offset, rows: [], names: new Set() };
      this.#orderedAt = Date.now();
      this.#keep(answer);
      return this.#keptPage(offset, signal);
    }
    const end = offset + answer.rows.length;
    return answer.more ? { ...answer, next: end } : { ...answer, total: end };
  }

  #read(place, signal) {
    const ahead = this.question.diff ? CHANGES_AHEAD : ROWS_AHEAD;
    return ask("rows", { ...this.question, ...place, ahead }, signal);
  }

  #keeps(offset) {
    const kept = this.#kept;
    return kept && offset >= kept.first && offset <= kept.first + kept.rows.length;
  }

  // A row comes a second time if it has moved down, or if the last one read is no longer there.
  #keep({ rows, names, ...rest }) {
    const kept = Object.assign(this.#kept, rest, { last: names.at(-1) });
    kept.rows.push(...rows.filter((_, index) => !kept.names.has(names[index])));
    for (const name of names) kept.names.add(name);
  }

  async #keptPage(offset, signal) {
    const kept = this.#kept;
    const start = offset - kept.first;
    // Large rows make a short page, so one answer that has something new is enough.
    const had = kept.rows.length;
    while (kept.more && had < start + PAGE_ROWS && kept.rows.length === had) {
      this.#keep(await this.#read({ offset: kept.passed, after: kept.last }, signal));
    }
    const rows = kept.rows.slice(start, start + PAGE_ROWS);
    const end = offset + rows.length;
    const known = kept.first + kept.rows.length;
    return {
      columns: kept.columns,
      doubt: kept.doubt,
      sql: kept.sql.replace(/ OFFSET \d+$/, "") + (offset ? ` OFFSET ${offset}` : ""),
      rows,
      orderedAt: this.#orderedAt,
      next: end < known || kept.more ? end : undefined,
      [kept.more ? "atLeast" : "total"]: known,
    };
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
