// The top of the page: is the hall safe, who is in control, and what is being saved.

import { byId, chip, h, opener, press, show } from "./dom.js";
import {
  amount,
  capital,
  count,
  degrees,
  difference,
  instant,
  likely,
  listed,
  moment,
  money,
  number,
  percent,
  power,
  sentence,
  zone,
} from "./format.js";
import { ownerOf } from "./hall.js";
import { isReadOnly } from "./session.js";
import { state } from "./state.js";
import { isSteerable } from "./units.js";

const SAFETY = {
  starting: ["plain", "Starting"],
  safe: ["good", "Safe"],
  unsure: ["warning", "Unsure"],
  blind: ["critical", "Blind"],
  critical: ["critical", "At risk"],
  hot: ["critical", "Hot"],
  emergency: ["critical", "Emergency"],
  fire: ["critical", "Fire"],
};

const GUARDED = ["blind", "hot", "emergency"]; // each is also the code of the alarm that says what was done

const headline = (label, tone, text, aside) => [
  h("h2", label),
  h(`p.headline.${tone}`, text, aside && h("small", aside)),
];
const facts = (...pairs) =>
  h(
    "div.facts",
    pairs.map((pair) => pair && h("p", h("b", pair[0]), h("span", pair.slice(1)))),
  );
const banner = (kind, title, ...text) => h(`p.banner.${kind}`, h("b", title), text);

const isStalled = () => !state.live.healthy && state.live.status.poll_age_s != null;

function safety() {
  const { safety: said, summary } = state.live.status;
  if (said === "safe" && (state.lostSince != null || isStalled())) return ["plain", "Unknown", "Nothing here is live."];
  return [...SAFETY[said], sentence(summary)];
}

export function showBanners() {
  const status = state.live?.status;
  const stalled = status && isStalled();
  const lost = state.lostSince != null;
  document.body.classList.toggle("lost", lost || Boolean(stalled));
  // A hand-back may get through where a reading does not.
  for (const control of document.querySelectorAll(".steers"))
    control.disabled = !status || isReadOnly() || (lost && control.id !== "hand-back");
  const ended = status?.simulated && " The simulation has ended, or was stopped: its terminal has the result.";
  const returning = status?.cracs.some((crac) => crac.state === "returning");
  const writes = returning ? "It is still handing units back." : "It writes nothing.";
  show(
    byId("banners"),
    lost &&
      banner("lost", "Connection lost", `No answer since ${instant(state.lostSince)}. Nothing here is live.`, ended),
    state.locked && banner("shadow", "Signed out", "This page needs a token."),
    !lost && stalled && banner("lost", "Not polling", `The last poll was ${number(status.poll_age_s, 0)} s ago.`),
    status?.simulated &&
      banner("simulation", "Simulation", "No real unit is touched", h("span.wide", ` · ${status.simulated}`)),
    !lost &&
      status?.mode === "shadow" &&
      banner("shadow", "Shadow mode", `coolward only watches and proposes. ${writes}`),
  );
  if (status) document.title = `${lost ? "Connection lost" : safety()[1]} · ${status.site} · coolward`;
}

export function showGlance() {
  const { status } = state.live;
  const size = ` · ${count(state.racks.length, "rack")} · ${count(state.cracs.length, "unit")}`;
  show(byId("site"), status.site);
  show(byId("about"), `${moment(status.at)} ${zone()}`, h("span.wide", size));
  showSafety(status);
  showControl(status);
  showSaving(status, state.live.power);
}

function showSafety(status) {
  const [tone, word, meaning] = safety();
  const [worst] = state.alarms;
  const aside = worst ? chip(worst.severity, count(state.alarms.length, "alarm")) : "no alarms";
  const unprotected = tone !== "critical" && listed(status.details.unprotected_racks);
  const measured = state.racks.filter(({ hottest }) => hottest != null);
  const least = (key) => measured.reduce((a, b) => (key(b) < key(a) ? b : a), measured[0]);
  const [hottest, tightest] = [least((rack) => -rack.hottest), least((rack) => rack.headroom)];
  const doubt = hottest?.inlets.find(({ value }) => value === hottest.hottest).doubt;
  // The worst alarm is named even while the hall is safe, and a failing unit even while racks are hot.
  const ofUnit = state.units.find(({ trouble }) => trouble === "critical")?.alarms[0];
  const named = [...new Set([worst, ofUnit])].filter(Boolean);
  show(
    byId("safety"),
    h(
      "div",
      headline("The hall is", tone, word, aside),
      !named.some(({ happened }) => sentence(happened) === meaning) && h("p.muted", meaning),
      named.map(notice),
      unprotected && h("p.muted", `If one unit stops, ${unprotected} may overheat.`),
    ),
    facts(
      [degrees(hottest?.hottest), "hottest inlet", doubt && `, ${doubt}`, hottest && opener(hottest)],
      [difference(tightest?.headroom), "least headroom", tightest && opener(tightest)],
      [`${number(status.racks_read, 0)} of ${number(status.racks_watched, 0)}`, "racks read"],
    ),
  );
}

function notice(alarm) {
  const like = state.units.filter(({ alarms }) => alarms.some((own) => own !== alarm && own.code === alarm.code));
  const text = sentence(alarm.happened) + (like.length ? ` Also ${listed(like.map(({ name }) => name))}.` : "");
  const owner = ownerOf(alarm);
  return h(`p.notice.${alarm.severity}`, owner ? opener(owner, text) : text);
}

// The tone, who is in control, an aside, and why.
function inControl({ mode, safety, policy, reason, arm, cracs, can_steer: steerable, alarms }) {
  const proposal = sentence(capital(reason));
  if (mode === "shadow") return ["shadow", "The units", `${policy} only proposes`, proposal];
  if (safety === "fire") return ["warning", "The units", "coolward writes nothing", "The fire interlock is on."];
  if (safety === "starting" && !steerable) return ["plain", "The units", "coolward is starting", ""];
  const done = GUARDED.includes(safety) && alarms.find(({ code }) => code === safety)?.did;
  if (!steerable) {
    const isWritten = (crac) => crac.state === "returning" || (crac.state === "overridden" && safety === "emergency");
    const aside = cracs.some(isWritten) ? "coolward can steer none" : "coolward can write to nothing";
    return ["warning", "The units", aside, done || "Every unit is on hold, overridden, read only or out of reach."];
  }
  if (done) return ["warning", "The guard", "", done];
  const share = steerable < state.cracs.length ? `Steering ${steerable} of ${state.cracs.length} units. ` : "";
  if (arm === "baseline")
    return ["accent", "coolward", "trial baseline", `${share}This block of the trial runs at the fallback setpoints.`];
  return ["accent", "coolward", policy, share + proposal];
}

function showControl(status) {
  let [tone, who, aside, why] = inControl(status);
  if (status.policy !== status.chosen_policy && status.arm !== "baseline")
    why = `${status.policy} stands in for ${status.chosen_policy}. ${why}`;
  const { learning_pct: learned } = status.details;
  show(
    byId("in-control"),
    headline("In control", tone, who, aside),
    h("p.muted", why, learned < 100 && ` · learning, ${percent(learned)} done`),
  );
  press("mode", status.mode);
}

function showSaving(status, now) {
  const saved = state.energy?.today.saved;
  show(
    byId("saving"),
    h("div", savingNow(status, now)),
    facts(
      saved && [`${amount(saved.kwh)} kWh`, "saved today", saved.range_kwh && `, ${likely(saved.range_kwh)}`],
      saved?.money != null && [money(saved.money), "worth"],
      now && [power(now.it_kw), `IT load, ${now.it_metered ? "metered" : "estimated"}`],
    ),
  );
}

function savingNow(status, now) {
  const label = "Saving, estimated";
  const expected = status.details.predicted_saving_kw;
  if (status.mode === "shadow") {
    const hope =
      expected > 0 && status.cracs.some(isSteerable) && ` In control, ${status.policy} predicts ${power(expected)}.`;
    return [headline(label, "plain", "None"), h("p.muted", "Shadow mode changes nothing.", hope)];
  }
  if (!status.can_steer) return [headline(label, "plain", "None"), h("p.muted", "coolward can steer no unit.")];
  if (!now?.fallback_kw || now.cooling_kw == null) {
    const needs = "An estimate needs every unit's setpoints, and the IT load or the return air.";
    return [headline(label, "plain", "Unknown"), h("p.muted", needs)];
  }
  const savedKw = now.fallback_kw - now.cooling_kw;
  const plan = expected != null && ` ${status.policy}'s own figure is a forecast for its plan.`;
  const drawn = `Cooling draws ${now.cooling_metered ? "a metered" : "about"} ${power(now.cooling_kw)}`;
  const range = `${amount(now.saving_low_kw)} to ${power(now.saving_high_kw)}`;
  return [
    headline(
      label,
      now.saving_low_kw > 0 ? "good" : "plain",
      percent((100 * savedKw) / now.fallback_kw),
      power(savedKw),
    ),
    h("p.muted", `${drawn}. Against the fallback setpoints, the saving now is likely ${range}.`, plan),
  ];
}
