// Energy used and saved today, this week, month and year. Each figure says whether a meter showed it.

import { get, latest } from "./api.js";
import { byId, chip, h, show } from "./dom.js";
import { amount, day, duration, likely, money, percent, zone } from "./format.js";
import { look, state } from "./state.js";

const SPANS = { today: "Today", week: "This week", month: "This month", year: "This year" };
const TOTALS = { cooling: "Cooling", it: "IT", saved: "Saved" };
const WHOLE = 0.99; // of a span: with less, the time that is missing is worth a word

let failure = null;

export const loadEnergy = latest(
  () => get("energy"),
  (energy, why) => {
    failure = why;
    look({ energy });
  },
);

export function showEnergy() {
  const priced = state.tariff.time_of_use.length > 0 && " Money follows the time-of-use tariff.";
  show(byId("energy-note"), `Days begin at midnight in ${zone()}.`, priced);
  show(byId("energy"), state.energy ? Object.keys(SPANS).map(card) : h("p.muted", failure ?? "Loading…"));
}

function card(name) {
  const span = state.energy[name];
  const elapsed = state.live.status.at - span.since;
  const recorded = span.recorded_s < WHOLE * elapsed - 120 && ` · ${duration(span.recorded_s)} recorded`;
  return h(
    "article",
    { "aria-label": SPANS[name] },
    h("h3", SPANS[name], h("span.muted", `since ${day(span.since)}`, recorded)),
    Object.entries(TOTALS).map(([key, label]) => total(label, span[key], span.recorded_s)),
  );
}

function total(label, energy, recorded) {
  if (!energy) return h("div", h("span", label), h("b.muted", "not known"));
  const { kwh, range_kwh: range, source, metered_kwh: metered, known_s: known, money: worth, co2_kg: co2 } = energy;
  const notes = [
    range && likely(range),
    worth != null && money(worth),
    co2 != null && `${amount(co2)} kg CO₂`,
    known < WHOLE * recorded && `known for ${duration(known)}`,
  ];
  const share = source === "partly metered" && kwh > 0 && `${percent(Math.min((100 * metered) / kwh, 99))} metered`;
  return h(
    "div",
    h("span", label),
    h("b", `${amount(kwh)} kWh`),
    chip(source === "metered" ? "accent" : "plain", share || source),
    h("small.muted", notes.filter(Boolean).join(" · ")),
  );
}
