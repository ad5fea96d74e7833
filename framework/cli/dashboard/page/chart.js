// A line chart over the time that a pass has run, with a readout under the pointer or at the
// place that the arrow keys have reached.
import { html, svg, update } from "./dom.js";
import * as format from "./format.js";

const HEIGHT = 176;
const MARGIN = { top: 8, right: 8, bottom: 22, left: 52 };
const TIME_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

function roundStep(least) {
  const unit = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((times) => times * unit >= least) * unit;
}

const timeStep = (least) =>
  (least > 10 && TIME_STEPS.find((step) => step >= least)) || roundStep(least);

const ticks = (step, end) =>
  Array.from({ length: Math.floor(end / step + 1e-9) + 1 }, (_, index) => index * step);

function layOut(width, points, series) {
  let seconds = 0;
  const spans = points.map((point) => ({ point, from: seconds, to: (seconds += point.seconds) }));
  const highest = Math.max(...series.flatMap(({ of }) => points.map((point) => of(point) ?? 0)));
  const step = roundStep((highest || 1) / 4);
  const top = Math.ceil((highest || 1) / step) * step;
  const x = (time) => MARGIN.left + (time / seconds) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => MARGIN.top + (1 - value / top) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  return { width, spans, seconds, step, top, x, y };
}

function axes({ width, spans, seconds, step, top, x, y }, label) {
  return [
    ticks(step, top).map((value) => [
      svg("line", { class: "grid", x1: x(0), x2: x(seconds), y1: y(value), y2: y(value) }),
      svg("text", { x: x(0) - 8, y: y(value) + 4, "text-anchor": "end" }, value ? label(value) : 0),
    ]),
    ticks(timeStep((seconds * 100) / width), seconds)
      .filter((time) => x(time) < width - 24)
      .map((time) =>
        svg("text", { x: x(time), y: HEIGHT - 4, "text-anchor": "middle" }, format.duration(time))),
    spans.filter(({ point, from }) => point.starts_run && from).map(({ from }) =>
      svg("line", { class: "resumed", x1: x(from), x2: x(from), y1: y(top), y2: y(0) })),
  ];
}

function curve({ spans, x, y }, { of, colour, filled }) {
  const known = spans.filter(({ point }) => of(point) !== undefined);
  if (!known.some(({ point }) => of(point))) return null;
  const [first, last] = [known[0], known.at(-1)];
  const corners = [
    [first.from, first], ...known.map((span) => [(span.from + span.to) / 2, span]), [last.to, last],
  ];
  const line = `M${corners.map(([time, { point }]) => `${x(time)},${y(of(point))}`).join("L")}`;
  return svg("g", { class: colour },
    filled && svg("path", { class: "area", d: `${line}V${y(0)}H${x(first.from)}Z` }),
    svg("path", { class: "line", d: line }));
}

function draw(element) {
  const { points, series, label, pointer } = element.chart;
  if (!points.length || !element.clientWidth) {
    update(element, html("p", { class: "empty" }, "Nothing has been fetched yet."));
    return;
  }
  const layout = layOut(element.clientWidth, points, series);
  const { x, y, top, width } = layout;
  const span = pointer >= x(0) && layout.spans.find(({ to }) => x(to) >= pointer);
  const at = span && x((span.from + span.to) / 2);
  const beside = at > width / 2 ? `right:${width - at + 10}px` : `left:${at + 10}px`;
  const shown = span && series.filter(({ of }) => of(span.point) !== undefined);
  update(element,
    svg("svg", { width, height: HEIGHT, role: "img", "aria-label": element.chart.title },
      axes(layout, label),
      series.map((each) => curve(layout, each)),
      span && svg("line", { class: "cursor", x1: at, x2: at, y1: y(top), y2: y(0) }),
      span && shown.map(({ of, colour }) =>
        svg("circle", { class: colour, cx: at, cy: y(of(span.point)), r: 3.5 }))),
    span && html("div", { class: "readout", style: beside },
      html("div", { class: "muted" }, format.clock(span.point.at_ms)),
      shown.map(({ name, of, colour }) => html("div", {},
        html("i", { class: `dot ${colour}` }), `${name} `, html("b", {}, label(of(span.point)))))));
}

function step(element, event) {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const { points, series, pointer } = element.chart;
  if (!move || event.altKey || !points.length) return;
  event.preventDefault();
  const { spans, x } = layOut(element.clientWidth, points, series);
  const at = pointer >= x(0) ? spans.findIndex(({ to }) => x(to) >= pointer) + move : Infinity;
  const { from, to } = spans[Math.max(Math.min(at, spans.length - 1), 0)];
  element.chart.pointer = x((from + to) / 2);
  draw(element);
}

const resizing = new ResizeObserver((changes) =>
  requestAnimationFrame(() => changes.forEach(({ target }) => draw(target))));

// Each of `chart.series` has a name, a colour, and `of`, which gives its value at a point.
export function drawChart(element, chart) {
  if (!element.chart) {
    const follow = (event) => {
      const inside = event.type === "pointermove";
      element.chart.pointer = inside ? event.clientX - element.getBoundingClientRect().left : -1;
      draw(element);
    };
    element.addEventListener("pointermove", follow);
    element.addEventListener("pointerleave", follow);
    element.addEventListener("blur", follow);
    element.addEventListener("keydown", (event) => step(element, event));
    resizing.observe(element);
  }
  element.chart = { ...element.chart, ...chart };
  draw(element);
}
