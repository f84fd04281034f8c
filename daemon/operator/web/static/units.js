// Each cooling unit, those in trouble first: who has it, its setpoints, what is proposed and why.

import { byId, chip, h, opener, show } from "./dom.js";
import { capital, count, degrees, listed, sentence, setpoint } from "./format.js";
import { reading, terms } from "./sensors.js";
import { state } from "./state.js";

// The daemon's word for a unit's state, and the page's. "Held" would read too much like "on hold".
export const STATES = {
  returning: ["critical", "Returning"],
  overridden: ["warning", "Overridden"],
  "on hold": ["warning", "On hold"],
  held: ["accent", "Steered"],
  free: ["plain", "Local"],
  "not controlled": ["plain", "Read only"],
};

// What an alarm makes of a unit, in place of its state.
const TROUBLES = {
  "not-following": "Failing",
  "unit-unreachable": "Out of reach",
  "unit-alarm": "In alarm",
  "unit-worn": "Wearing out",
};

const LISTED = 12; // until all are asked for; past these, a unit that needs care still has a line

export function stateOf({ state: now, running, standby, alarms, trouble }) {
  if (standby && !trouble) return ["plain", "Standby"];
  if (!running && !trouble) return ["plain", "Stopped"];
  const word = running ? alarms.map(({ code }) => TROUBLES[code]).find(Boolean) : "Stopped";
  return word ? [trouble, word] : STATES[now];
}

const isPaused = (crac) => crac.hold != null || crac.state === "overridden";
export const isSteerable = (crac) => !isPaused(crac) && crac.state !== "not controlled";

export function handBackInWords({ state: now, summary }) {
  const outcome =
    now === "returning"
      ? "The hand-back is not confirmed, and coolward keeps trying."
      : "Confirmed: no setpoint of coolward's is left on it.";
  return `${outcome} It has ${sentence(summary)}.`;
}

export function showUnits() {
  const { units } = state;
  const tally = new Map();
  const urgency = (unit) => ({ critical: 3, warning: 2 })[unit.trouble] ?? Number(isPaused(unit));
  const ordered = units.toSorted((a, b) => urgency(b) - urgency(a));
  for (const [, word] of ordered.filter((unit) => unit.equipment === "cracs").map(stateOf))
    tally.set(word, (tally.get(word) ?? 0) + 1);
  const shown = state.allUnits ? units.length : LISTED;
  const line = (unit) => h("li", opener(unit, unit.name, " ", chip(...stateOf(unit))));
  show(byId("unit-count"), [...tally].map(([word, n]) => `${n} ${word.toLowerCase()}`).join(" · "));
  const hasCard = (unit, index) => index < shown || unit.equipment !== "cracs";
  show(byId("units"), ordered.filter(hasCard).map(card));
  show(byId("more-units"), ordered.filter((unit, index) => !hasCard(unit, index) && urgency(unit)).map(line));
  byId("cooling").classList.toggle("first", ordered[0].trouble === "critical");
  byId("all-units").hidden = !state.allUnits && ordered.every(hasCard);
  show(byId("all-units"), state.allUnits ? "Show fewer" : `Show all ${units.length}`);
}

function card(unit) {
  const others = Object.entries(unit.readings).map(([key, [value, symbol]]) => [key, setpoint(symbol, value)]);
  const airs = unit.equipment === "cracs" ? ["supply", "return"] : [];
  const readings = [...airs.map((which) => [which, air(unit, which)]), ...others];
  const [worst, ...more] = unit.alarms;
  return h(
    `article.unit${unit.trouble ? `.${unit.trouble}` : ""}`,
    { "aria-label": unit.name },
    h("div.title", h("h3", opener(unit)), chip(...stateOf(unit)), holdButton(unit)),
    worst && h("p.trouble", sentence(worst.happened), more.length > 0 && ` And ${count(more.length, "more alarm")}.`),
    unit.units.length > 0 && h("p.muted", `For ${listed(unit.units)}.`),
    setpoints(unit),
    h(
      "p.muted.air",
      readings.map(([key, value]) => h("span", `${capital(key)} ${value}`)),
    ),
  );
}

export function holdButton(unit) {
  const action = isPaused(unit) ? "Resume" : "Hold";
  const attributes = { value: unit.name, name: action.toLowerCase() };
  return unit.state !== "not controlled" && h("button.steers.small", attributes, action);
}

export function setpoints(unit) {
  return [
    unit.hold && h("p", terms(unit.hold, "resumed")),
    (unit.hold || unit.state === "returning") && h("p", handBackInWords(unit)),
    Object.entries(unit.setpoints).map(([kind, values]) =>
      knob(kind === "temperature" ? `${unit.controls_on} setpoint` : kind, values, unit.filed[kind]),
    ),
  ];
}

function air(crac, which) {
  const { read, doubt } = reading(`${crac.name}/${which}`, crac[`${which}_c`]);
  return degrees(read) + (doubt && doubt !== "unread" ? ` (${doubt})` : "");
}

function knob(label, { live, proposed, fallback, reason, unit }, { low, high }) {
  const along = (value) => Math.min(Math.max((100 * (value - low)) / (high - low || 1), 2), 100).toFixed(1);
  const wanted = proposed == null ? "Nothing proposed" : `Proposed ${setpoint(unit, proposed)}`;
  const why = reason !== "the policy asked" && sentence(reason);
  const values = h("div.values", h("span.muted", capital(label)), h("b", setpoint(unit, live)));
  if (proposed == null && !reason) return h("div.setpoint", values);
  return h(
    "div.setpoint",
    values,
    h(
      "div.bar.accent",
      { title: `${setpoint(unit, low)} to ${setpoint(unit, high)}; fallback ${setpoint(unit, fallback)}` },
      live != null && h("i", { style: `width: ${along(live)}%` }),
      proposed != null && h("u", { style: `left: ${along(proposed)}%` }),
    ),
    h("p.muted", wanted, why && ` · ${why}`),
  );
}
