// One row in full, and the way from the start URL to the request that it came from.
import { cellOf, statusColour, textOf } from "./cells.js";
import { byId, html } from "./dom.js";
import * as format from "./format.js";
import { addressOf, ask } from "./server.js";

let tracing = null;

const linkTo = ({ id, url }) =>
  html("a", { href: addressOf({ table: "creel_requests", column: "id", value: id }) },
    html("bdi", {}, url));

// The column that may have the id of the row's request, or -1.
function requestColumn(columns) {
  const isRequest = columns.includes("url") && columns.includes("parent");
  const names = ["_request", "request", isRequest && "id"];
  return columns.indexOf(names.find((name) => columns.includes(name)));
}

function stepOf(request, index, trail) {
  const leftOut = index && request.step - trail[index - 1].step - 1;
  const role = index ? "Found on" : "This page";
  return [
    leftOut > 0 && html("li", { class: "muted" },
      html("small", {}, "…"), format.plural(leftOut, "more page")),
    html("li", {}, html("small", {}, index === trail.length - 1 ? "Start URL" : role),
      linkTo(request),
      html("span", { class: `pill ${request.status ? statusColour(request.status) : "muted"}` },
        request.status ?? request.state)),
  ];
}

async function showTrail(id, fields) {
  const { signal } = (tracing = new AbortController());
  const answer = await ask("rows", { trail: id }, signal).catch((error) => error);
  if (signal.aborted) return;
  if (answer instanceof Error) {
    byId("trail").append(html("p", { class: "error" }, format.sentence(answer.message)));
    return;
  }
  const trail = answer.rows.map((row) =>
    Object.fromEntries(answer.columns.map((name, index) => [name, textOf(row[index])])));
  // A query of the user's may have an `id` that is not a request's.
  const isOwnId = !fields.has("_request") && !fields.has("request");
  if (!trail.length || (isOwnId && !fields.get("url").textContent.startsWith(trail[0].url))) return;
  byId("trail").append(
    html("h2", {}, "The way back to the start"), html("ol", {}, trail.map(stepOf)));
  const linked = isOwnId ? { parent: trail[1] } : { _request: trail[0], request: trail[0] };
  for (const [name, request] of Object.entries(linked)) {
    const field = fields.get(name);
    if (request && field?.textContent === request.id) {
      field.replaceChildren(linkTo(request), html("span", { class: "muted" }, ` (${request.id})`));
    }
  }
}

export function showDetail(columns, row) {
  const values = row.map((cell) => cellOf("dd", cell));
  const id = row[requestColumn(columns)]?.number;
  tracing?.abort();
  byId("fields").replaceChildren(
    ...columns.flatMap((name, index) => [html("dt", {}, name), values[index]]));
  byId("trail").replaceChildren();
  byId("detail").showModal();
  if (id) showTrail(id, new Map(columns.map((name, index) => [name, values[index]])));
}

byId("close").addEventListener("click", () => byId("detail").close());
byId("detail").addEventListener("click", ({ target, currentTarget }) => {
  if (target.closest("a")) currentTarget.close();
});
byId("detail").addEventListener("mousedown", ({ target, currentTarget, offsetX }) => {
  if (target === currentTarget && offsetX < 0) currentTarget.close();
});
