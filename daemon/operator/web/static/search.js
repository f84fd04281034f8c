// Finds racks and units by name, row or tenant, whatever the letter case, separators and leading zeros.

import { byId, chip, h, opener, show } from "./dom.js";
import { andMore, rackLine } from "./racks.js";
import { look, state } from "./state.js";
import { stateOf } from "./units.js";

const LISTED = 10;
const [field, list] = [byId("query"), byId("found")];

const spellings = new Map();

// The text with only its letters and digits, and that again without leading zeros.
function spelt(text) {
  const joined = (own) =>
    own
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[^\p{L}\d]/gu, "");
  if (!spellings.has(text)) spellings.set(text, [joined(text), joined(text.replace(/(?<!\d)0+(?=\d)/g, ""))]);
  return spellings.get(text);
}

// Null while nothing is typed.
export function matcher() {
  const words = field.value.split(/\s+/).filter((word) => spelt(word)[0]);
  if (!words.length) return null;
  const has = (text, word) => spelt(text).some((own, way) => own.includes(spelt(word)[way]));
  return ({ name, row, tenant }) => words.every((word) => [name, row, tenant].some((text) => text && has(text, word)));
}

// The name itself comes first, then names that end so, then names that hold it whole.
function closeness({ name }) {
  const [[, own], [, typed]] = [spelt(name), spelt(field.value)];
  return (name === field.value.trim()) + (own === typed) + own.endsWith(typed) + own.includes(typed);
}

export function showFound() {
  const matches = matcher();
  if (!matches) return show(list);
  const found = [...state.units, ...state.racks].filter(matches).map((thing) => [closeness(thing), thing]);
  const line = ([, thing]) =>
    thing.kind === "rack"
      ? rackLine(thing)
      : h("li", opener(thing, h("span.name", thing.name), chip(...stateOf(thing))));
  if (!found.length) return show(list, h("p.muted", "No rack or unit has that name, row or tenant."));
  found.sort(([a], [b]) => b - a);
  show(list, h("ul.lines", found.slice(0, LISTED).map(line)), andMore(found.length, LISTED));
}

field.addEventListener("input", () => look({}));
list.addEventListener("click", ({ target }) => target.closest("button") && (field.value = ""));
// Safari gives a clicked button no focus, and the list would close before the click.
list.addEventListener("mousedown", (event) => event.preventDefault());
byId("search").addEventListener("keydown", (event) => {
  const stops = [field, ...list.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === field) stops[1]?.click();
  else return;
  event.preventDefault();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  field.focus();
  field.select();
});
