// Keeps the page current, and connects its controls.

import { showAlarms } from "./alarms.js";
import { get, Refusal } from "./api.js";
import { PAGE_LENGTH, showAudit } from "./audit.js";
import { byId, onButton, press } from "./dom.js";
import { showBanners, showGlance } from "./glance.js";
import { showRacks, withReadings } from "./racks.js";
import { showMutes } from "./sensors.js";
import { state } from "./state.js";
import * as steer from "./steer.js";
import { pointAt, showTrends } from "./trends.js";
import { showUnits } from "./units.js";

const LIVE_EVERY_MS = 1000;
const LOST_AFTER_MS = 2500; // a reload of the site file takes less
const HISTORY_EVERY_MS = { real: 10_000, simulated: 1500 };

let heardAt = Date.now();
let historyAt = -Infinity;

function render() {
  press("scale", state.scale);
  if (state.live)
    for (const part of [showGlance, showMutes, showAlarms, showRacks, showTrends, showUnits, showAudit]) part();
  document.body.classList.toggle("loading", !state.live);
  showBanners();
}

async function loadLive() {
  try {
    const live = await get("live");
    if (live.edition !== state.live?.edition) Object.assign(state, await get("site"), { rack: null });
    Object.assign(state, { live, lostSince: null });
    state.racks = withReadings(state.site.racks, live.inlet_c);
    heardAt = Date.now();
  } catch {
    if (!state.live || Date.now() - heardAt > LOST_AFTER_MS) state.lostSince = heardAt / 1000;
  }
  render();
}

async function loadHistory() {
  historyAt = performance.now();
  const { hours, trail, before } = state;
  try {
    state.influence = (await get("status")).details.influence ?? null;
    const [day, trend, entries] = await Promise.all([
      get("trend?hours=24"),
      hours === 24 ? null : get(`trend?hours=${hours}`),
      get(`history/${trail}?limit=${PAGE_LENGTH}${before == null ? "" : `&before=${before}`}`),
    ]);
    if (hours !== state.hours || trail !== state.trail || before !== state.before) return;
    Object.assign(state, { day, trend: trend ?? day, entries, historyError: null });
  } catch (error) {
    if (error instanceof Refusal) Object.assign(state, { trend: [], entries: [], historyError: error.message });
  }
  render();
}

async function keepCurrent() {
  try {
    await loadLive();
    const every = HISTORY_EVERY_MS[state.live?.status.simulated || state.trend.length < 2 ? "simulated" : "real"];
    if (state.lostSince == null && !document.hidden && performance.now() - historyAt > every) loadHistory();
  } finally {
    setTimeout(keepCurrent, LIVE_EVERY_MS);
  }
}

function look(choices) {
  Object.assign(state, choices);
  render();
}

function lookBack(choices) {
  look(choices);
  loadHistory();
}

function pickRack(index) {
  look({ rack: state.rack === Number(index) ? null : Number(index) });
  byId("rack").scrollIntoView({ block: "nearest", behavior: "smooth" }); // on a phone it is below the map
}

async function act(action) {
  await action;
  await loadLive();
  await loadHistory();
}

onButton("scale", (scale) => {
  localStorage.setItem("scale", scale);
  look({ scale });
});
onButton("lens", (lens) => look({ lens }));
onButton("map", pickRack);
onButton("rack", (index, { name }) => name || pickRack(index));
onButton("alarms", (code, { name }) => {
  if (name === "fold") look({ unfolded: state.unfolded === code ? null : code });
  if (name === "all") look({ allAlarms: !state.allAlarms });
});
onButton("all-units", () => look({ allUnits: !state.allUnits }));
onButton("span", (hours) => lookBack({ hours: Number(hours) }));
onButton("trail", (trail) => lookBack({ trail, before: null, entries: [] }));
onButton("older", () => lookBack({ before: state.entries.at(-1).id }));
onButton("newest", () => lookBack({ before: null }));

onButton("hand-back", () => act(steer.handBack()));
onButton("mode", (mode) => {
  const { status } = state.live;
  if (mode !== status.mode) act(mode === "shadow" ? steer.handBack() : steer.takeControl(status.chosen_policy));
});
const ORDERS = {
  hold: steer.hold,
  resume: steer.resume,
  mute: steer.mute,
  unmute: steer.unmute,
  sensors: (crac) => steer.muteOneOf(crac, state.unit_sensors[crac]),
};
for (const id of ["units", "rack", "alarms", "mutes"])
  onButton(id, (subject, { name }) => name in ORDERS && act(ORDERS[name](subject)));
byId("policy").addEventListener("change", ({ target }) => {
  const name = target.value;
  target.blur();
  act(steer.swapPolicy(name));
});

for (const type of ["pointermove", "pointerleave"]) byId("charts").addEventListener(type, pointAt);
addEventListener("resize", render);
keepCurrent();
