// The audit trail. Each kind of entry gives its subject, what happened, why, and a verdict.

import { byId, chip, h, press, show } from "./dom.js";
import { capital, instant, number, sentence, setpoint } from "./format.js";
import { state } from "./state.js";

export const PAGE_LENGTH = 10;

function inUnits(kind, value) {
  const owner = state.live.status.cracs.find((crac) => kind in crac.setpoints);
  return setpoint(owner?.setpoints[kind].unit ?? "", value);
}

const ENTRIES = {
  writes: ({ crac, kind, old, new: value, reason, outcome, read_back: readBack, error }) => [
    crac,
    `${capital(kind)} ${inUnits(kind, old)} → ${inUnits(kind, value)}`,
    error ? `${reason} · ${error}` : reason,
    outcome === "failed"
      ? chip("critical", "Failed")
      : outcome === "unknown"
        ? chip("warning", "Outcome unknown")
        : readBack == null
          ? chip("plain", "Not read back")
          : chip(
              inUnits(kind, readBack) === inUnits(kind, value) ? "good" : "warning",
              `Read back ${inUnits(kind, readBack)}`,
            ),
  ],
  interventions: ({ crac, kind, proposed, allowed, reason }) => [
    crac,
    `${capital(kind)} ${inUnits(kind, allowed)}${proposed == null ? "" : `, not ${inUnits(kind, proposed)}`}`,
    reason,
  ],
  proposals: ({ policy, reason, decision_ms: ms, early }) => [
    policy,
    `${early ? "Early call" : "Decided"} in ${number(ms)} ms`,
    reason,
  ],
  alarms: ({ active, subject, severity, happened, did }) => [
    subject || "The hall",
    sentence(happened),
    active ? did : "",
    active ? chip(severity, capital(severity)) : chip("good", "Cleared"),
  ],
  changes: ({ who, what }) => [who, capital(what), ""],
};

export function showAudit() {
  press("trail", state.trail);
  const rows = state.entries.map((entry) => {
    const [subject, what, why, verdict] = ENTRIES[state.trail](entry);
    return h(
      "li",
      h("span.muted", instant(entry.at)),
      h("b", subject),
      h("span", what),
      h("span.muted", sentence(why)),
      verdict,
    );
  });
  show(byId("entries"), rows.length ? rows : h("li.empty", state.historyError ?? "Nothing yet."));
  byId("older").disabled = state.entries.length < PAGE_LENGTH;
  byId("newest").hidden = state.before == null;
}
