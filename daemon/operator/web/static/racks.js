// The heat map, and beside it the tightest racks or the chosen one.

import { byId, chip, h, press, show } from "./dom.js";
import { count, degrees, difference, listed, number, onScale, percent, power, stepOnScale } from "./format.js";
import { muteButton, reading } from "./sensors.js";
import { state } from "./state.js";

// Colours by headroom in kelvin. Red is kept for a rack at its redline: running close to it is the aim.
const RAMP = [
  [0, [247, 160, 88]],
  [1, [250, 213, 128]],
  [2.5, [196, 229, 178]],
  [5, [137, 211, 214]],
  [10, [125, 174, 232]],
];
const WIDEST_K = RAMP.at(-1)[0];
// The largest cells are taken that suit the number of racks and keep each row on one line.
const SIZES = [
  { size: "large", racks: 60, px: 58, columns: 10 },
  { size: "medium", racks: 400, px: 36, columns: 20 },
  { size: "dense", racks: Infinity, px: 9, columns: 80 },
];
const LISTED = 8;
const NO_INFLUENCE = "Only a policy that learns the hall, such as mpc, can tell which unit cools which rack.";

function headroomColour(kelvin) {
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
export const sharesOf = (rack) => Object.entries(state.influence?.[rack] ?? {}).sort(([, a], [, b]) => b - a);

function highest(values) {
  const known = values.filter((value) => value != null);
  return known.length ? Math.max(...known) : null;
}

// A rack is muted if all its inlets are, and else in doubt if one of the others is.
export function withReadings(racks, inletC) {
  let next = 0;
  return racks.map((rack, index) => {
    const inlets = Array.from({ length: rack.inlets }, (_, n) => reading(`${rack.name}/${n + 1}`, inletC[next++]));
    const watched = inlets.filter(({ doubt }) => doubt !== "muted");
    const hottest = highest(watched.map(({ value }) => value));
    return {
      ...rack,
      index,
      inlets,
      hottest,
      read: hottest ?? highest(watched.map(({ read }) => read)),
      headroom: hottest == null ? null : rack.redline_c - hottest,
      doubt: watched.length ? watched.find(({ doubt }) => doubt)?.doubt : "muted",
    };
  });
}

export function showRacks() {
  const { racks } = state;
  press("lens", state.lens);
  showLegend();
  showMap(racks);
  show(byId("rack"), racks[state.rack] ? details(racks[state.rack]) : tightest(racks));
}

function showLegend() {
  const stops = RAMP.map(([kelvin, colour]) => `rgb(${colour}) ${(100 * kelvin) / WIDEST_K}%`);
  show(
    byId("legend"),
    state.lens === "unit"
      ? "The unit that gives each rack most of its air"
      : [
          "Headroom: none",
          swatch("var(--over)"),
          h("i.ramp", { style: `background: linear-gradient(to right, ${stops})` }),
          difference(WIDEST_K, 0),
        ],
  );
}

function showMap(racks) {
  const map = byId("map");
  if (state.lens === "unit" && !state.influence) {
    map.className = "";
    return show(map, h("p", NO_INFLUENCE));
  }
  const rows = new Map();
  for (const rack of racks) (rows.get(rack.row) ?? rows.set(rack.row, []).get(rack.row)).push(rack);
  const named = racks.some((rack) => rack.row != null);
  const longest = Math.max(...[...rows.values()].map((row) => row.length));
  const labelPx = 6 + 6.5 * Math.min(Math.max(...[...rows.keys()].map((name) => name?.length ?? 0)), 12);
  const roomPx = named ? (map.clientWidth - labelPx) / longest : Infinity;
  const { size, columns } = SIZES.find(({ racks: most, px }) => racks.length <= most && roomPx >= px) ?? SIZES.at(-1);
  map.className = `${size} ${named ? "rows" : ""}`;
  map.style.cssText = `--columns: ${named ? Math.max(longest, 4) : columns}; --label: ${labelPx}px;
    --row-width: ${Math.max(longest * SIZES.at(-1).px, 200) + labelPx + 2}px`;
  show(
    map,
    [...rows].map(([name, row]) =>
      h(
        "div.row",
        named && h("span", name),
        h(
          "div.cells",
          row.map((rack) => cell(rack, size)),
        ),
      ),
    ),
  );
}

const spare = (kelvin) => `${number(stepOnScale(Math.abs(kelvin)))} ${kelvin <= 0 ? "over" : "spare"}`;

function look({ doubt, hottest, headroom }) {
  if (doubt === "muted") return ".silenced";
  return (hottest == null ? ".blind" : headroom <= 0 ? ".over" : "") + (doubt ? ".doubted" : "");
}

function cell(rack, size) {
  const [[unit, share] = []] = state.lens === "unit" ? sharesOf(rack.name) : [];
  const kind = state.lens === "unit" ? (unit ? "" : ".blind") : look(rack);
  const figures = rack.hottest != null && `${degrees(rack.hottest)}, ${difference(rack.headroom)} of headroom`;
  const words = [figures, rack.doubt].filter(Boolean).join(", ");
  return h(
    `button.cell${kind}`,
    {
      value: rack.index,
      title: `${rack.name}: ${unit ? `${percent(100 * share)} from ${unit}` : words}`,
      "aria-pressed": rack.index === state.rack && "true",
      tabindex: size !== "large" && "-1", // the list beside the map serves the keyboard
      style: kind ? "" : `--tone: ${unit ? unitColour(unit) : headroomColour(rack.headroom)}`,
    },
    size !== "dense" && [
      h("small", rack.name),
      h("b", unit ? `${number(100 * share, 0)}%` : number(onScale(rack.read))),
      h("small", unit ?? rack.doubt ?? spare(rack.headroom)),
    ],
  );
}

function tightest(racks) {
  const rank = (rack) => rack.headroom ?? 0; // an unread rack never counts as cool
  return [
    h("h3", "Least headroom"),
    h(
      "ul",
      racks
        .filter((rack) => rack.doubt !== "muted")
        .sort((a, b) => rank(a) - rank(b))
        .slice(0, LISTED)
        .map((rack) =>
          h(
            "li",
            h(
              "button",
              { value: rack.index },
              swatch(rack.doubt ? "var(--muted)" : headroomColour(rack.headroom)),
              h("span.name", rack.name),
              rack.doubt
                ? chip("warning", rack.doubt)
                : [h("span.muted", degrees(rack.hottest)), h("b", difference(rack.headroom))],
            ),
          ),
        ),
    ),
    policyNotes().map((note) => h("p.muted", note)),
  ];
}

function policyNotes() {
  const { binding_racks: binding, reserve_racks: reserve, unsure_racks: unsure } = state.live.status.details;
  const notes = [
    listed(binding) && `Limiting the saving: ${listed(binding)}`,
    listed(reserve) && `Kept cooler in case a unit stops: ${listed(reserve)}`,
    unsure > 0 && `Kept cooler while the policy is unsure: ${count(unsure, "rack")}`,
  ].filter(Boolean);
  return notes.length ? notes : ["Pick a rack to see its sensors."];
}

function details(rack) {
  const line = (name, value, colour) => h("li", colour && swatch(colour), h("span.name.muted", name), h("b", value));
  const kw = state.live.rack_kw[rack.index];
  const shares = sharesOf(rack.name).slice(0, LISTED);
  return [
    h("h3", rack.name),
    h(
      "ul",
      rack.inlets.map(({ sensor, read, doubt }, inlet) =>
        h(
          "li.inlet",
          h("span.name.muted", `Inlet ${inlet + 1}`),
          doubt && chip(doubt === "muted" ? "plain" : "warning", doubt),
          read != null && h(doubt ? "i.muted" : "b", degrees(read)),
          muteButton(sensor, doubt === "muted"),
        ),
      ),
      line("Redline", degrees(rack.redline_c)),
      line("Headroom", rack.doubt ? "not known" : difference(rack.headroom)),
      kw != null && line("Power", power(kw)),
    ),
    shares.length > 0 && [
      h("h3", "Cooled by"),
      h(
        "ul",
        shares.map(([unit, share]) => line(unit, percent(100 * share), unitColour(unit))),
      ),
    ],
    h(
      "div.controls",
      h("button", { value: rack.index }, "Close"),
      muteButton(rack.name, rack.doubt === "muted", "rack"),
    ),
  ];
}
