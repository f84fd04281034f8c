// Each cooling unit: who has it, its setpoints, what is proposed and why.

import { byId, chip, h, show } from "./dom.js";
import { capital, degrees, sentence, setpoint } from "./format.js";
import { swatch, unitColour } from "./racks.js";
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

const LISTED = 12; // until all are asked for; those that need care are chosen first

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
  const { cracs } = state.live.status;
  const tally = Object.entries(STATES).map(([name, [, word]]) => {
    const units = cracs.filter((crac) => crac.state === name).length;
    return units && `${units} ${word.toLowerCase()}`;
  });
  show(byId("unit-count"), tally.filter(Boolean).join(" · "));
  const needsCare = (crac) => isPaused(crac) || crac.state === "returning" || !crac.running;
  const first = new Set(cracs.toSorted((a, b) => needsCare(b) - needsCare(a)).slice(0, LISTED));
  show(
    byId("units"),
    cracs.map((crac, index) => (state.allUnits || first.has(crac)) && card(crac, state.site.cracs[index])),
  );
  byId("all-units").hidden = cracs.length <= LISTED;
  show(byId("all-units"), state.allUnits ? "Show fewer" : `Show all ${cracs.length}`);
}

function card(crac, limits) {
  const action = isPaused(crac) ? "Resume" : "Hold";
  const { hold } = crac;
  const others = Object.entries(crac.readings).map(([key, [value, unit]]) => ` · ${key} ${setpoint(unit, value)}`);
  const muting = `Mute a sensor of ${crac.name}`;
  return h(
    "article.unit",
    { "aria-label": crac.name },
    h(
      "div.title",
      state.influence && swatch(unitColour(crac.name)),
      h("h3", crac.name),
      crac.running ? chip(...STATES[crac.state]) : chip("critical", "Stopped"),
      crac.state !== "not controlled" && h("button.steers", { value: crac.name, name: action.toLowerCase() }, action),
    ),
    hold && h("p", terms(hold, "resumed")),
    (hold || crac.state === "returning") && h("p", handBackInWords(crac)),
    Object.entries(crac.setpoints).map(([kind, values]) =>
      knob(kind === "temperature" ? `${crac.controls_on} setpoint` : kind, values, limits[kind]),
    ),
    h(
      "div.title",
      h("p.muted", `Supply ${air(crac, "supply")} · return ${air(crac, "return")}`, others),
      state.unit_sensors[crac.name] &&
        h("button.steers", { value: crac.name, name: "sensors", "aria-label": muting }, "Mute…"),
    ),
  );
}

function air(crac, which) {
  const { read, doubt } = reading(`${crac.name}/${which}`, crac[`${which}_c`]);
  return degrees(read) + (doubt && doubt !== "unread" ? ` (${doubt})` : "");
}

function knob(label, { live, proposed, fallback, reason, unit }, { low, high }) {
  const along = (value) => Math.min(Math.max((100 * (value - low)) / (high - low || 1), 2), 100).toFixed(1);
  const wanted = proposed == null ? "Nothing proposed" : `Proposed ${setpoint(unit, proposed)}`;
  const why = sentence(reason) || (setpoint(unit, live) === setpoint(unit, proposed) && "reached");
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
