// What the cards of the overview are made of.
import { html } from "./dom.js";

export const muted = (...text) => html("span", { class: "muted" }, text);
export const empty = (text) => html("p", { class: "empty" }, text);
export const number = (text, colour = "") => html("td", { class: `number ${colour}` }, text);

export const card = (id, title, aside, ...body) =>
  html("section", { class: "card", id, "aria-label": title },
    html("div", { class: "heading" }, html("h2", {}, title), aside), body);

// It holds a card's place, so that those after it keep their elements, and with them the focus.
export const noCard = (id) => html("section", { id, hidden: "" });

export const bar = (total, ...parts) =>
  html("div", { class: "bar" }, parts.map(([amount, colour]) =>
    amount > 0 && html("i", { class: colour, style: `width:${(100 * amount) / total}%` })));

// A table with no link in it needs `isStop`, or the keyboard could not scroll it.
export const table = (headings, rows, isStop) =>
  html("div", { class: "scroll", tabindex: isStop && 0 }, html("table", { class: "list" },
    headings && html("thead", {}, html("tr", {}, headings.map((name, index) =>
      html("th", { class: index > 1 && "number" }, name)))),
    html("tbody", {}, rows.map((cells) => html("tr", {}, cells)))));

export const named = (href, name, note) =>
  html("td", { class: "name" }, html(href ? "a" : "span", { href, title: name }, name),
    note && html("small", { title: note }, note));
