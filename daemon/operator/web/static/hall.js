// Joins the site to the last poll: each rack's readings, each unit's trouble, and what cools what.

import { reading } from "./sensors.js";
import { state } from "./state.js";

// Among alarms of one severity, these come first, in this order.
const WORST_FIRST = [
  "fire",
  "leak",
  "emergency",
  "blind",
  "not-following",
  "hot",
  "unit-needed",
  "unit-stopped",
  "unit-unreachable",
];
const EVEN = 0.05; // shares that differ by less tell nothing

export function takeIn(live) {
  state.live = live;
  state.alarms = worstFirst(live.status.alarms);
  state.racks = withReadings([...state.site.racks, ...state.site.unsensed_racks], live.inlet_c);
  const { cracs, groups, water, watched } = state.site;
  const owners = [...cracs, ...groups, ...(water ? [water] : []), ...watched];
  state.units = live.status.cracs.map((crac, index) => {
    const alarms = state.alarms.filter((alarm) => isAbout(alarm, crac.name));
    const trouble = alarms[0]?.severity ?? (crac.state === "returning" ? "critical" : null);
    const filed = owners[index];
    return { ...crac, kind: "unit", filed, at_m: filed.at_m, alarms, trouble };
  });
  state.cracs = state.units.slice(0, cracs.length); // the rest are groups, the water and watched equipment
}

export const find = ({ kind, name }) => state[`${kind}s`].find((each) => each.name === name);
export const isAbout = ({ subject }, name) => subject === name || subject.startsWith(`${name}/`);
export const ownerOf = (alarm) => [...state.units, ...state.racks].find(({ name }) => isAbout(alarm, name));

export function grouped(things, keyOf) {
  const groups = new Map(things.map((thing) => [keyOf(thing), []]));
  for (const thing of things) groups.get(keyOf(thing)).push(thing);
  return groups;
}

function worstFirst(alarms) {
  const rank = ({ code }) => WORST_FIRST.indexOf(code) + 1 || WORST_FIRST.length + 1;
  return alarms.sort((a, b) => a.severity.localeCompare(b.severity) || rank(a) - rank(b));
}

function highest(values) {
  const known = values.filter((value) => value != null);
  return known.length ? Math.max(...known) : null;
}

// A rack is muted if all its inlets are, and else in doubt if one of the others is.
function withReadings(racks, inletC) {
  let next = 0;
  return racks.map((rack) => {
    const inlets = Array.from({ length: rack.inlets }, (_, n) => reading(`${rack.name}/${n + 1}`, inletC[next++]));
    const watched = inlets.filter(({ doubt }) => doubt !== "muted");
    const hottest = highest(watched.map(({ value }) => value));
    const doubt = watched.length ? watched.find((inlet) => inlet.doubt)?.doubt : inlets.length ? "muted" : "no sensor";
    return {
      ...rack,
      kind: "rack",
      inlets,
      hottest,
      read: hottest ?? highest(watched.map(({ read }) => read)),
      headroom: hottest == null ? null : rack.redline_c - hottest,
      doubt: doubt === "unread" && hottest != null ? "part read" : doubt,
    };
  });
}

// A policy's details may hold anything.
export function learn({ influence, guessed_racks: guessed }) {
  state.learned = { influence, guessed: new Set(Array.isArray(guessed) ? guessed : []) };
}

// The units that cool a rack, the strongest first, and `guess`: why that is no more than a guess, or null.
export function cooledBy(rack) {
  const shares = Object.entries(state.learned.influence?.[rack.name] ?? {}).sort(([, a], [, b]) => b - a);
  const { learning_pct: learned } = state.live.status.details;
  // A policy starts from an even split, of which it may list only some.
  const even = state.cracs.length > 1 && shares[0]?.[1] <= (1 + EVEN) / state.cracs.length + 0.005;
  const young = state.learned.guessed?.has(rack.name) || learned < 100;
  const thin = shares.reduce((sum, [, share]) => sum + share, 0) < 0.5 && "most of its air is not accounted for";
  if (shares.length && !even) return { shares, guess: young ? "the policy is still learning this rack" : thin || null };
  const nearest = rack.at_m && nearestUnit(rack.at_m);
  return nearest ? { shares: [[nearest, null]], guess: "it is only the nearest unit" } : { shares: [], guess: null };
}

const nearestUnits = new WeakMap(); // by a rack's place, which lasts as long as the site

function nearestUnit(place) {
  if (!nearestUnits.has(place)) {
    const { cracs } = state.site;
    const distance = ({ at_m: [x, y] }) => Math.hypot(x - place[0], y - place[1]);
    const nearer = (a, b) => (distance(b) < distance(a) ? b : a);
    nearestUnits.set(place, cracs.every(({ at_m }) => at_m) && cracs.reduce(nearer).name);
  }
  return nearestUnits.get(place);
}
