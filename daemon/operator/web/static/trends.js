// The hall's charts.

import { get } from "./api.js";
import { Charts } from "./charts.js";
import { byId, h } from "./dom.js";
import { onScale, stepOnScale } from "./format.js";
import { state } from "./state.js";

async function ask(span) {
  const points = await get("trend", span);
  return { points, at: points.map(({ at }) => at), seconds: points.map(({ seconds }) => seconds) };
}

function charts({ points }) {
  const line = (name, tone, value, dashed) => ({ name, tone, values: points.map(value), dashed });
  const redlines = [...new Set(state.site.racks.map((rack) => rack.redline_c))];
  const unit = `°${state.scale}`;
  return [
    {
      title: "Temperatures",
      unit,
      lines: [
        redlines.length === 1 && line("Redline", "critical", () => onScale(redlines[0]), true),
        line("Hottest inlet", "warning", (point) => onScale(point.max_inlet_c)),
        line("Supply", "accent", (point) => onScale(point.supply_c)),
      ].filter(Boolean),
    },
    // Where racks have their own redlines, the hottest inlet says nothing of whether one was passed.
    redlines.length > 1 && {
      title: "Headroom",
      unit,
      lines: [
        line("Redline", "critical", () => 0, true),
        line("Least of any rack", "warning", (point) => stepOnScale(point.headroom_k)),
      ],
    },
    {
      title: "Cooling power",
      unit: "kW",
      floor: 0,
      shaded: true,
      lines: [
        line("At the fallback, estimated", "muted", (point) => point.fallback_kw, true),
        line(sourceOf(points, "cooling"), "good", (point) => point.cooling_kw),
      ],
    },
    { title: "Fans", unit: "%", floor: 0, lines: [line("Mean speed", "shadow", (point) => point.fan_pct)] },
    { title: "IT load", unit: "kW", floor: 0, lines: [line(sourceOf(points, "it"), "muted", (point) => point.it_kw)] },
  ].filter(Boolean);
}

function sourceOf(points, what) {
  const metered = points.filter((point) => point[`${what}_metered`]).length;
  return metered === points.length ? "Metered" : metered ? "Partly metered" : "Estimated";
}

export const trends = new Charts(byId("trends"), h("h2", "Trends"), ask, charts);
