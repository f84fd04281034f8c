// Keeps the page current, and connects its buttons.

import { showAlarms } from "./alarms.js";
import { get, latest } from "./api.js";
import { charts, followAddress, loadDetailsHistory, loadSensors, open, showDetails } from "./details.js";
import { onButton, press } from "./dom.js";
import { loadEnergy, showEnergy } from "./energy.js";
import { showBanners, showGlance } from "./glance.js";
import { learn, takeIn } from "./hall.js";
import { showPlan } from "./plan/plan.js";
import { showRanking } from "./racks.js";
import { showFound } from "./search.js";
import { showMutes } from "./sensors.js";
import { showSession, signIn, signOut } from "./session.js";
import { look, state } from "./state.js";
import * as steer from "./steer.js";
import { loadTimeline } from "./timeline.js";
import { trends } from "./trends.js";
import { showUnits } from "./units.js";
import { loadWhatIf, showWhatIf } from "./what-if.js";

const LIVE_EVERY_MS = 1000;
const LOST_AFTER_MS = 2500; // a reload of the site file takes less
const HISTORY_EVERY_MS = { real: 10_000, simulated: 2000 };
const PARTS = [
  showGlance, showMutes, showAlarms, showPlan, showRanking, showUnits, showWhatIf, showEnergy, showFound, showDetails,
];

let heardAt = Date.now();
let historyAt = -Infinity;

function render() {
  press("scale", state.scale);
  document.body.classList.toggle("loading", !state.live);
  showSession();
  if (state.live) for (const part of PARTS) part();
  showBanners();
}

async function loadLive() {
  try {
    const [live, first] = await Promise.all([get("live"), !state.live && get("site")]);
    if (live.edition !== state.live?.edition) Object.assign(state, first || (await get("site")));
    takeIn(live);
    Object.assign(state, { lostSince: null, locked: false });
    heardAt = Date.now();
  } catch (error) {
    if (error.status === 401) lock();
    else if (!state.live || Date.now() - heardAt > LOST_AFTER_MS) state.lostSince = heardAt / 1000;
  }
  render();
  followAddress();
}

function lock() {
  if (state.live)
    signOut(); // the token has been revoked
  else if (!state.locked) act(signIn());
  Object.assign(state, { locked: true, lostSince: null });
}

const loadLearned = latest(
  () => get("status"),
  (status) => {
    if (status) learn(status.details);
    render();
  },
);

// The daemon answers one question of history at a time, so those that are in view are asked first.
function loadHistory() {
  historyAt = performance.now();
  if (state.opened) loadDetailsHistory();
  for (const load of [loadLearned, trends.load, loadTimeline, loadEnergy, loadWhatIf]) load(true);
}

async function keepCurrent() {
  try {
    await loadLive();
    if (!state.live || state.lostSince != null || document.hidden) return;
    if (state.opened) loadSensors(true);
    const every =
      HISTORY_EVERY_MS[state.live.status.simulated || !state.energy?.today.recorded_s ? "simulated" : "real"];
    if (performance.now() - historyAt > every) loadHistory();
  } finally {
    setTimeout(keepCurrent, LIVE_EVERY_MS);
  }
}

async function act(action) {
  await action;
  await loadLive();
  if (!state.live) return;
  if (state.opened) loadSensors();
  loadHistory();
}

// What a button does, by its name, wherever it stands.
const BUTTONS = {
  rack: (name) => open("rack", name),
  unit: (name) => open("unit", name),
  fold: (code) => look({ unfolded: state.unfolded === code ? null : code }),
  "all-alarms": () => look({ allAlarms: !state.allAlarms }),
  "sign-in": () => act(signIn()),
  "sign-out": signOut,
  "hand-back": () => act(steer.handBack()),
  mode: (mode) => mode !== state.live.status.mode && act(mode === "shadow" ? steer.handBack() : steer.takeControl()),
  policy: () => act(steer.swapPolicy()),
  hold: (unit) => act(steer.hold(unit)),
  resume: (unit) => act(steer.resume(unit)),
  mute: (sensor) => act(steer.mute(sensor)),
  unmute: (sensor) => act(steer.unmute(sensor)),
};
addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  BUTTONS[button?.name]?.(button.value);
});
onButton("all-units", () => look({ allUnits: !state.allUnits }));
onButton("scale", (scale) => {
  localStorage.setItem("scale", scale);
  look({ scale });
  for (const each of [trends, charts]) each.draw();
  if (state.live) loadHistory();
});

for (const type of ["look", "resize"]) addEventListener(type, render);
keepCurrent();
