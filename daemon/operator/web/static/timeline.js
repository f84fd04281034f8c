// One timeline of writes, alarms and people's changes, by unit, person and time.

import { get, latest } from "./api.js";
import { byId, chip, h, show } from "./dom.js";
import { capital, fromField, instant, number, sentence, setpoint, toField } from "./format.js";
import { state } from "./state.js";

const PAGE_LENGTH = 20;
const form = byId("filter");
const fields = form.elements;
let pages = [null]; // the `before` of each page that led to this one
let older = null;

function inUnits(kind, value) {
  const owner = state.live.status.cracs.find((crac) => kind in crac.setpoints);
  return setpoint(owner?.setpoints[kind].unit ?? "", value);
}

function writeVerdict(outcome, written, readBack) {
  if (outcome === "failed") return chip("critical", "Failed");
  if (outcome === "unknown") return chip("warning", "Outcome unknown");
  if (!readBack) return chip("plain", "Not read back");
  return chip(readBack === written ? "good" : "warning", `Read back ${readBack}`);
}

// Each kind of entry gives its subject, what happened, why, and a verdict.
const ENTRIES = {
  writes: ({ crac, kind, old, new: value, reason, outcome, read_back: readBack, error }) => [
    crac,
    `${capital(kind)} ${inUnits(kind, old)} → ${inUnits(kind, value)}`,
    error ? `${reason} · ${error}` : reason,
    writeVerdict(outcome, inUnits(kind, value), readBack != null && inUnits(kind, readBack)),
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
  changes: ({ who, what }) => {
    const [, name, how = ""] = who.match(/^(.*?)(?: \((.*)\))?$/s);
    return [name, capital(what), how];
  },
};

export function entryLine(entry) {
  const [subject, what, why, verdict] = ENTRIES[entry.trail](entry);
  const parts = [h("span.muted", instant(entry.at)), h("b", subject), h("span", what), h("span.muted", sentence(why))];
  return h("li", parts, verdict);
}

// Keeps what is chosen, even if it is not among the names.
function offer(select, any, names, chosen = select.value) {
  const options = [...new Set([...names, chosen])].filter(Boolean).map((value) => h("option", { value }, value));
  show(select, h("option", { value: "" }, any), options);
  select.value = chosen;
}

const unitNames = () => state.units.map(({ name }) => name);
const timeOf = (field) => (field.value && field.validity.valid ? fromField(field.value) : null);

function ask() {
  const [since, until] = [timeOf(fields.since), timeOf(fields.until)];
  const [of, who] = [fields.of.value, fields.who.value];
  const trail = who ? "changes" : fields.trails.value.split(" ");
  // A field has whole minutes, and "to 10:05" takes in all of that one.
  return get("timeline", {
    trail,
    of,
    who,
    since,
    until: until && until + 60,
    before: pages.at(-1),
    limit: PAGE_LENGTH,
  });
}

export const loadTimeline = latest(ask, (timeline, why) => {
  const lines = timeline?.entries.map(entryLine) ?? [];
  const filtered = [fields.of, fields.who, fields.since, fields.until].some(({ value }) => value);
  const none = why ?? (filtered ? "Nothing matches these filters." : "Nothing yet.");
  show(byId("entries"), lines.length ? lines : h("li.empty", none));
  byId("entries").ariaBusy = false;
  older = timeline?.older;
  byId("older").disabled = !older;
  byId("newer").disabled = pages.length === 1;
  offer(fields.of, "Any", unitNames());
  if (timeline) offer(fields.who, "Anyone", timeline.people);
});

function turnTo(wanted) {
  pages = wanted;
  byId("entries").ariaBusy = byId("older").disabled = byId("newer").disabled = true;
  fields.trails.disabled = Boolean(fields.who.value);
  loadTimeline();
}

export function showInTimeline(name, { since, until }) {
  form.reset();
  offer(fields.of, "Any", unitNames(), name);
  [fields.since.value, fields.until.value] = [since, until].map((at) => (at == null ? "" : toField(at)));
  turnTo([null]);
  byId("timeline").scrollIntoView();
  fields.of.focus();
}

form.addEventListener("change", () => turnTo([null]));
form.addEventListener("reset", () => setTimeout(() => turnTo([null]))); // the fields are emptied after this event
form.addEventListener("submit", (event) => event.preventDefault());
byId("older").addEventListener("click", () => turnTo([...pages, older]));
byId("newer").addEventListener("click", () => turnTo(pages.slice(0, -1)));
