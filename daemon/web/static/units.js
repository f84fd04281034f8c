// Each cooling unit: who has it, its setpoints, what is proposed and why.

import { byId, chip, h, show } from "./dom.js";
import { capital, degrees, moment, sentence, setpoint } from "./format.js";
import { swatch, unitColour } from "./racks.js";
import { state } from "./state.js";

// The daemon's word for a unit's state, and the page's. "Held" would read too much like "on hold".
const STATES = {
  overridden: ["warning", "Overridden"],
  "on hold": ["warning", "On hold"],
  held: ["accent", "Steered"],
  free: ["plain", "Local"],
  "not controlled": ["plain", "Read only"],
};

export function showUnits() {
  const { cracs } = state.live.status;
  const tally = Object.entries(STATES).map(([name, [, word]]) => {
    const units = cracs.filter((crac) => crac.state === name).length;
    return units && `${units} ${word.toLowerCase()}`;
  });
  show(byId("unit-count"), tally.filter(Boolean).join(" · "));
  show(byId("units"), cracs.map((crac, index) => card(crac, state.site.cracs[index])));
}

function card(crac, limits) {
  const paused = ["on hold", "overridden"].includes(crac.state);
  const action = paused ? "Resume" : "Hold";
  const { hold } = crac;
  return h("article.unit", { "aria-label": crac.name },
    h("div.title",
      state.influence && swatch(unitColour(crac.name)),
      h("h3", crac.name),
      crac.running ? chip(...STATES[crac.state]) : chip("critical", "Stopped"),
      crac.state !== "not controlled" && h("button.steers", { value: crac.name, name: action.toLowerCase() }, action),
    ),
    hold && h("p", h("b", hold.reason), ` · ${hold.who} · until ${hold.until ? moment(hold.until) : "resumed"}`),
    Object.entries(crac.setpoints).map(([kind, values]) =>
      knob(kind === "temperature" ? `${crac.controls_on} setpoint` : kind, kind, values, limits[kind])),
    h("p.muted", `Supply ${degrees(crac.supply_c)} · return ${degrees(crac.return_c)}`),
  );
}

function knob(label, kind, { live, proposed, fallback, reason }, { low, high }) {
  const along = (value) => Math.min(Math.max((100 * (value - low)) / (high - low || 1), 2), 100).toFixed(1);
  const [shown, wanted] = [setpoint(kind, live), setpoint(kind, proposed)];
  return h("div.setpoint",
    h("div.values", h("span.muted", capital(label)), h("b", shown)),
    h("div.bar.accent", { title: `${setpoint(kind, low)} to ${setpoint(kind, high)}; fallback ${setpoint(kind, fallback)}` },
      live != null && h("i", { style: `width: ${along(live)}%` }),
      proposed != null && h("u", { style: `left: ${along(proposed)}%` }),
    ),
    h("p.muted", [proposed == null ? "Nothing proposed" : `Proposed ${wanted}`, sentence(reason)].filter(Boolean).join(" · ")),
  );
}
