// How a rack or a unit looks on the plan, and the legend that explains it.

import { h } from "../dom.js";
import { degrees, difference, number, onScale, percent, stepOnScale } from "../format.js";
import { cooledBy } from "../hall.js";
import { state } from "../state.js";
import { stateOf } from "../units.js";

// Colours by headroom in kelvin. Red is kept for a rack at its redline: running close to it is the aim.
const RAMP = [
  [0, [247, 160, 88]],
  [1, [250, 213, 128]],
  [2.5, [196, 229, 178]],
  [5, [137, 211, 214]],
  [10, [125, 174, 232]],
];
const WIDEST_K = RAMP.at(-1)[0];

export function headroomColour(kelvin) {
  if (kelvin <= 0) return "var(--over)";
  const within = Math.min(kelvin, WIDEST_K);
  const above = RAMP.findIndex(([stop]) => stop >= within);
  const [[fromK, from], [toK, to]] = [RAMP[above - 1], RAMP[above]];
  return `rgb(${from.map((value, i) => Math.round(value + ((to[i] - value) * (within - fromK)) / (toK - fromK)))})`;
}

// Steps of the golden angle keep neighbouring units' hues apart, however many there are.
export function unitColour(name) {
  const index = state.site.cracs.findIndex((crac) => crac.name === name);
  return `oklch(0.8 0.11 ${(200 + index * 137.5) % 360})`;
}

export const swatch = (colour) => h("i.swatch", { style: `--tone: ${colour}` });

// Its classes, its colour, a figure with a note under it, and all of that in words.
export function lookOf(thing) {
  if (thing.kind === "unit") return ofUnit(thing);
  return state.lens === "unit" ? byUnit(thing) : byHeadroom(thing);
}

function ofUnit(unit) {
  const [, word] = stateOf(unit);
  return {
    classes: `crac ${unit.trouble ?? ""}`,
    tone: state.lens === "unit" && !unit.trouble ? unitColour(unit.name) : "",
    figure: number(onScale(unit.supply_c)),
    note: word.toLowerCase(),
    words: `cooling unit, ${word.toLowerCase()}, supply ${degrees(unit.supply_c)}`,
  };
}

function byHeadroom({ doubt, hottest, read, headroom }) {
  const plain = { muted: "silenced", "no sensor": "unsensed" }[doubt];
  const classes = plain ?? `${hottest == null ? "blind" : headroom <= 0 ? "over" : ""} ${doubt ? "doubted" : ""}`;
  const side = headroom <= 0 ? "over" : "spare";
  const figures = hottest != null && `${degrees(hottest)}, ${difference(Math.abs(headroom))} ${side}`;
  return {
    classes,
    tone: classes.trim() ? "" : headroomColour(headroom),
    figure: number(onScale(read)),
    note: doubt ?? `${number(stepOnScale(Math.abs(headroom)))} ${side}`,
    words: [figures, doubt].filter(Boolean).join(", "),
  };
}

function byUnit(rack) {
  const { shares, guess } = cooledBy(rack);
  if (!shares.length) return { classes: "unknown", tone: "", figure: "?", note: "not known", words: "not known yet" };
  const [[unit, share]] = shares;
  return {
    classes: guess ? "guessed" : "",
    tone: unitColour(unit),
    figure: guess ? "guess" : `${number(100 * share, 0)}%`,
    note: unit,
    words: guess ? `${unit}, a guess: ${guess}` : `${percent(100 * share)} from ${unit}`,
  };
}

export function legend() {
  const key = (classes, text) => h("span", h(`i.key.${classes}`, { style: "--tone: var(--accent)" }), text);
  if (state.lens === "unit")
    return [
      "The unit that gives each rack the most air:",
      key("learned", "learned"),
      key("guessed", "a guess"),
      key("unknown", "not known yet"),
    ];
  const stops = RAMP.map(([kelvin, colour]) => `rgb(${colour}) ${(100 * kelvin) / WIDEST_K}%`);
  const ramp = h("i.ramp", { style: `background: linear-gradient(to right, ${stops})` });
  return [
    h("span", "Headroom: 0", ramp, difference(WIDEST_K, 0)),
    key("over", "over its redline"),
    key("blind", "unread"),
    state.site.unsensed_racks.length > 0 && key("unsensed", "no sensor"),
    key("crac", "unit"),
  ];
}
