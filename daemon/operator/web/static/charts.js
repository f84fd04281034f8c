// A set of charts over one span of time, drawn by uPlot. Dragging across one zooms all, and fetches finer data.

import { latest } from "./api.js";
import { h, show } from "./dom.js";
import { amount, day, moment, time, zone } from "./format.js";
import { state } from "./state.js";

const HEIGHT = 170;
const SPANS = { "1 h": 1, "6 h": 6, Day: 24, Week: 168, Month: 744, Year: 8760 };
const SHORTEST_H = 1 / 12;
const LEAST_DRAG_PX = 12;
// How each button moves the span: its middle, in spans, and its length.
const MOVES = { Earlier: ["‹", -0.5, 1], "Zoom out": ["−", 0, 2], "Zoom in": ["+", 0, 0.5], Later: ["›", 0.5, 1] };

const colour = (tone) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${tone}`);

export class Charts {
  span = { hours: 24, until: null }; // with no end, it follows the present
  #shown = null; // the times at the two edges
  #answer = null;
  #plots = [];
  #shape = null;
  #chartsOf;
  #onSpan;
  #holder = h("div.charts");
  #label = h("span.muted.range");
  #spans = h("div.segments", { role: "group", "aria-label": "Time span" });

  // `ask(span)` fetches an answer with `at` and `seconds`, and `chartsOf(answer)` says what to draw of it.
  constructor(parent, heading, ask, chartsOf, onSpan = () => {}) {
    [this.#chartsOf, this.#onSpan] = [chartsOf, onSpan];
    const button = (text, attributes, act) => Object.assign(h("button", attributes, text), { onclick: act });
    this.#spans.append(
      ...Object.entries(SPANS).map(([text, hours]) => button(text, { value: hours }, () => this.look(hours, null))),
    );
    const moves = Object.entries(MOVES).map(([name, [sign, ...move]]) =>
      button(sign, { "aria-label": name, title: name }, () => this.#move(...move)),
    );
    parent.append(h("div.heading", heading, this.#label, this.#spans, h("div.segments", moves)), this.#holder);
    this.load = latest(() => ask(this.span), this.#take.bind(this));
    new ResizeObserver(() => this.#plots.forEach((plot) => plot.setSize(sizeOf(plot.root.parentNode)))).observe(parent);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  look(hours, until) {
    this.span = { hours: Math.min(Math.max(hours, SHORTEST_H), SPANS.Year), until };
    this.#holder.ariaBusy = true;
    show(this.#label, "Loading…");
    this.#press();
    this.load();
    this.#onSpan();
  }

  // For another subject, whose charts must never show this one's lines.
  forget() {
    this.#answer = this.#shown = null;
    this.#clear();
  }

  #press() {
    const { hours, until } = this.span;
    for (const button of this.#spans.children) button.ariaPressed = until == null && Number(button.value) === hours;
  }

  #zoomTo(since, until) {
    const now = state.live.status.at;
    this.look((until - since) / 3600, until >= now ? null : Math.max(until, 0));
  }

  #move(shift, factor) {
    if (!this.#shown) return;
    const [since, until] = this.#shown;
    const [middle, half] = [(since + until) / 2 + shift * (until - since), (factor * (until - since)) / 2];
    if (this.span.until == null && !shift) this.look((2 * half) / 3600, null);
    else this.#zoomTo(middle - half, middle + half);
  }

  #take(answer, why) {
    this.#holder.ariaBusy = false;
    this.#answer = answer;
    const until = this.span.until ?? state.live.status.at;
    const since = until - this.span.hours * 3600;
    // A young history fills the width.
    const first = this.span.until == null && answer?.at.length ? Math.min(answer.at[0], until - 60) : since;
    this.#shown = [Math.max(since, first), until];
    show(this.#label, this.#shown.map(moment).join(" to "));
    this.#press();
    if (answer?.at.length && this.#chartsOf(answer).length) this.draw();
    else this.#clear(h("p", why ? `History cannot be shown. ${why}` : "Nothing is recorded for this time."));
  }

  #clear(...instead) {
    for (const plot of this.#plots.splice(0)) plot.destroy();
    this.#shape = null;
    this.#holder.replaceChildren(...instead);
  }

  draw() {
    const charts = this.#answer?.at.length ? this.#chartsOf(this.#answer) : [];
    if (!charts.length) return;
    const shape = JSON.stringify([zone(), charts], (key, value) => (key === "values" ? null : value));
    if (shape !== this.#shape) {
      this.#clear(...charts.map(({ title }) => h("figure", { "aria-label": title }, h("figcaption"))));
      this.#plots = charts.map((chart, index) => this.#plot(chart, this.#holder.children[index]));
      this.#shape = shape;
    }
    charts.forEach(({ lines }, index) => this.#plots[index].setData(withGaps(this.#answer, lines)));
  }

  #plot(chart, figure) {
    const axis = { stroke: colour("muted"), font: "11px system-ui", ticks: { show: false } };
    const grid = { stroke: colour("line"), width: 1 };
    const caption = (plot) => show(figure.firstChild, captionOf(chart, plot));
    const zoom = (plot) => {
      const { left, width } = plot.select;
      plot.setSelect({ width: 0, height: 0 }, false);
      if (width >= LEAST_DRAG_PX) this.#zoomTo(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    };
    const options = {
      ...sizeOf(figure),
      padding: [8, 14, 0, 0],
      legend: { show: false },
      tzDate: (at) => uPlot.tzDate(new Date(at * 1000), zone()),
      cursor: { y: false, drag: { setScale: false }, bind: { dblclick: () => () => this.look(24, null) } },
      scales: { x: { range: () => this.#shown }, y: { range: (_, low, high) => valueRange(low, high, chart.floor) } },
      axes: [
        { ...axis, grid, size: 26, space: 62, values: (_, ticks, __, ___, step) => ticks.map((at) => tick(at, step)) },
        { ...axis, grid, size: 46, space: 26 },
      ],
      series: [
        {},
        ...chart.lines.map(({ tone, dashed }) => ({
          stroke: colour(tone),
          width: dashed ? 1.2 : 1.8,
          dash: dashed ? [4, 4] : [],
          points: { show: false },
        })),
      ],
      bands: chart.shaded ? [{ series: [1, 2], fill: () => `${colour("good")()}24` }] : [],
      hooks: { setCursor: [caption], setData: [caption], setSelect: [zoom] },
    };
    return selectByTouch(new uPlot(options, null, figure));
  }
}

const sizeOf = (figure) => ({ width: figure.clientWidth, height: HEIGHT });
const tick = (at, step) => (step >= 86400 || (step >= 3600 && time(at) === "00:00") ? day(at) : time(at, step < 60));

// A flat line is not blown up into its noise.
function valueRange(low, high, floor) {
  if (low == null) return [0, 1];
  return uPlot.rangeNum(Math.min(floor ?? low - 0.5, low), high + 0.5, 0.1, true);
}

// The values under the pointer, or else the last.
function captionOf({ title, unit, lines }, { cursor: { idx }, data: [at, ...columns] }) {
  const value = (values = []) => (idx == null ? values.at(-1) : values[idx]);
  const line = ({ name, tone }, n) => h("li", h(`i.swatch.${tone}`), `${name} `, h("b", amount(value(columns[n]))));
  return [
    h("h3", `${title}, ${unit}`, at?.[idx] != null && h("span.muted", moment(at[idx]))),
    h("ul", lines.map(line)),
  ];
}

// A line breaks where nothing was recorded, and the step before a break is drawn to its end.
function withGaps({ at, seconds }, lines) {
  const rows = at.flatMap((start, n) => {
    const values = lines.map((line) => line.values[n]);
    if (at[n + 1] - start <= 2 * Math.max(seconds[n], seconds[n + 1])) return [[start, ...values]];
    const end = start + seconds[n];
    return [[start, ...values], [end, ...values], ...(n + 1 < at.length ? [[end, ...values.map(() => null)]] : [])];
  });
  return rows[0].map((_, column) => rows.map((row) => row[column]));
}

// uPlot follows only a mouse.
function selectByTouch(plot) {
  let start = null;
  const follow = ({ type, pointerType, clientX }) => {
    if (pointerType === "mouse") return;
    const { left, width, height } = plot.over.getBoundingClientRect();
    const x = Math.min(Math.max(clientX - left, 0), width);
    if (type === "pointerdown" || type === "pointercancel") start = x;
    plot.setCursor({ left: x, top: 0 });
    plot.setSelect({ left: Math.min(x, start), width: Math.abs(x - start), top: 0, height }, type === "pointerup");
  };
  for (const type of ["down", "move", "up", "cancel"]) plot.over.addEventListener(`pointer${type}`, follow);
  return plot;
}
