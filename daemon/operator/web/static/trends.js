// Line charts of the hall's history, in SVG. A break in a line is a gap in the record.

import { byId, h, press, show } from "./dom.js";
import { amount, day, moment, number, onScale, time } from "./format.js";
import { state } from "./state.js";

const HEIGHT = 170;
const MARGIN = { left: 42, right: 4, top: 8, bottom: 20 };
const TICK_STEPS_S = [
  60,
  300,
  900,
  1800,
  3600,
  10800,
  21600,
  43200,
  ...[1, 2, 7, 14, 30, 91, 365].map((days) => days * 86400),
];

function charts() {
  const redline = Math.min(...state.site.racks.map((rack) => rack.redline_c));
  const line = (name, tone, value, dashed) => ({ name, tone, value, dashed });
  const source = (metered) => (state.live.power?.[metered] ? "Metered" : "Estimated");
  return [
    {
      title: "Temperatures",
      unit: `°${state.scale}`,
      lines: [
        line("Redline", "critical", () => onScale(redline), true),
        line("Hottest inlet", "warning", (point) => onScale(point.max_inlet_c)),
        line("Supply", "accent", (point) => onScale(point.supply_c)),
      ],
    },
    {
      title: "Cooling power",
      unit: "kW",
      floor: 0,
      shaded: true,
      lines: [
        line("At the fallback, estimated", "plain", (point) => point.fallback_kw, true),
        line(source("cooling_metered"), "good", (point) => point.cooling_kw),
      ],
    },
    { title: "Fans", unit: "%", floor: 0, lines: [line("Mean speed", "shadow", (point) => point.fan_pct)] },
    { title: "IT load", unit: "kW", floor: 0, lines: [line(source("it_metered"), "plain", (point) => point.it_kw)] },
  ];
}

export function showTrends() {
  press("span", state.hours);
  const holder = byId("charts");
  if (state.trend.length < 2)
    return show(holder, h("p", state.historyError ?? "Nothing is recorded for this time yet."));
  const widths = getComputedStyle(holder).gridTemplateColumns.split(" ").map(parseFloat);
  show(
    holder,
    charts().map((chart, index) => figure(chart, state.trend, widths[index % widths.length])),
  );
}

export function pointAt({ target, clientX }) {
  const box = target.closest("svg")?.getBoundingClientRect();
  state.cursor = box ? (clientX - box.left - MARGIN.left) / (box.width - MARGIN.left - MARGIN.right) : null;
  showTrends();
}

function figure({ title, unit, floor, shaded, lines }, points, width) {
  const [first, last] = [points[0].at, points.at(-1).at];
  const values = lines.flatMap(({ value }) => points.map(value)).filter((value) => value != null);
  const ticks = values.length ? valueTicks(floor ?? Math.min(...values), Math.max(...values)) : [0, 1];
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (at) => (MARGIN.left + ((right - MARGIN.left) * (at - first)) / (last - first)).toFixed(1);
  const y = (value) => (bottom - ((bottom - MARGIN.top) * (value - ticks[0])) / (ticks.at(-1) - ticks[0])).toFixed(1);
  const trace = (run, value) => run.map((point) => `${x(point.at)} ${y(value(point))}`).join("L");
  const wanted = first + (state.cursor ?? 1) * (last - first);
  const picked = points.reduce((best, point) =>
    Math.abs(point.at - wanted) < Math.abs(best.at - wanted) ? point : best,
  );
  const area = (run) => `M${trace(run, lines[0].value)}L${trace(run.toReversed(), lines[1].value)}Z`;

  return h(
    "figure",
    h(
      "figcaption",
      h("h3", `${title}, ${unit}`, state.cursor != null && h("span.muted", moment(picked.at))),
      h(
        "ul",
        lines.map(({ name, tone, value }) => h("li", h(`i.swatch.${tone}`), `${name} `, h("b", amount(value(picked))))),
      ),
    ),
    h(
      "svg",
      { role: "img", "aria-label": title },
      ticks.map((tick) => [
        h("line.grid", { x1: MARGIN.left, x2: right, y1: y(tick), y2: y(tick) }),
        h(
          "text",
          { x: MARGIN.left - 6, y: y(tick), dy: 4, "text-anchor": "end" },
          number(tick, ticks[1] - ticks[0] < 1 ? 1 : 0),
        ),
      ]),
      timeTicks(first, last, width / 65)
        .filter(([at]) => x(at) < right - 18)
        .map(([at, text]) => h("text", { x: x(at), y: HEIGHT - 4, "text-anchor": "middle" }, text)),
      shaded &&
        h("path.saved", {
          d: runs(points, ...lines)
            .map(area)
            .join(""),
        }),
      lines.map((line) =>
        h(`path.line.${line.tone}${line.dashed ? ".dashed" : ""}`, {
          d: runs(points, line)
            .map((run) => `M${trace(run, line.value)}h0`)
            .join(""),
        }),
      ),
      state.cursor != null && h("line.cursor", { x1: x(picked.at), x2: x(picked.at), y1: MARGIN.top, y2: bottom }),
    ),
  );
}

// The stretches in which these lines have every value.
function runs(points, ...lines) {
  const found = [[]];
  points.forEach((point, index) => {
    const before = points[index - 1];
    const known = lines.every(({ value }) => value(point) != null);
    if (!known || (before && point.at - before.at > 2 * Math.max(before.seconds, point.seconds))) found.push([]);
    if (known) found.at(-1).push(point);
  });
  return found.filter((run) => run.length);
}

function valueTicks(low, high) {
  const rough = Math.max(high - low, 1) / 5;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough * 0.999);
  const start = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step - 1e-6) - start, 1) + 1 }, (_, i) => (start + i) * step);
}

function timeTicks(first, last, most) {
  const step = TICK_STEPS_S.find((seconds) => seconds >= (last - first) / most) ?? last - first;
  const zone = new Date(first * 1000).getTimezoneOffset() * 60;
  const ticks = [];
  for (let at = Math.ceil((first - zone) / step) * step + zone; at <= last; at += step) {
    ticks.push([at, step < 86400 ? time(at) : day(at + 3600)]); // the hour absorbs a change to summer time
  }
  return ticks;
}
