// The top of the page: is the hall safe, who is in control, what is being saved, and the alarms.

import { byId, chip, h, press, show } from "./dom.js";
import {
  amount,
  capital,
  count,
  degrees,
  difference,
  instant,
  listed,
  moment,
  number,
  percent,
  power,
  sentence,
} from "./format.js";
import { state } from "./state.js";

const SAFETY = {
  starting: ["plain", "Starting", "Waiting for the first good poll."],
  safe: ["good", "Safe", "Every rack is under its redline."],
  blind: ["warning", "Blind", "Too many racks have no good reading."],
  unsure: [
    "warning",
    "Partly unread",
    "The racks that are read are under their redlines. Nothing warms until all are.",
  ],
  hot: ["critical", "Hot", "An inlet is at its redline."],
  emergency: ["critical", "Emergency", "An inlet is far over its redline, or has been over it for too long."],
  fire: ["critical", "Fire", "The fire interlock is active."],
};

const GUARDING = { blind: "falling back", hot: "adding cooling", emergency: "adding cooling", fire: "writing nothing" };

const FAULTS = {
  history: [
    "History cannot be stored",
    "Control goes on, with no record.",
    "Check that the daemon's user may write the state folder and its files, and that the disk has room.",
  ],
  webhook: ["Alarms do not reach the webhook", "It keeps trying.", "Check the webhook's URL and its receiver."],
};

const headline = (label, tone, text, aside) => [
  h("h2", label),
  h(`p.headline.${tone}`, text, aside && h("small", aside)),
];
const facts = (...pairs) =>
  h(
    "div.facts",
    pairs.map((pair) => pair && h("p", h("b", pair[0]), h("span", pair[1]))),
  );
const banner = (kind, title, ...text) => h(`p.banner.${kind}`, h("b", title), text);

const racksRead = () => state.racks.filter((rack) => rack.hottest != null).length;

function safety() {
  const { safety: said } = state.live.status;
  return SAFETY[said === "safe" && racksRead() < state.site.racks.length ? "unsure" : said];
}

export function showBanners() {
  const status = state.live?.status;
  const stalled = status && !state.live.healthy && status.poll_age_s != null;
  const lost = state.lostSince != null;
  document.body.classList.toggle("lost", lost || Boolean(stalled));
  for (const control of document.querySelectorAll(".steers")) control.disabled = lost && control.id !== "hand-back";
  show(
    byId("banners"),
    lost && banner("lost", "Connection lost", `No answer since ${instant(state.lostSince)}. Nothing here is live.`),
    !lost && stalled && banner("lost", "Not polling", `The last poll was ${number(status.poll_age_s, 0)} s ago.`),
    status?.simulated &&
      banner("simulation", "Simulation", "No real unit is touched", h("span.wide", ` · ${status.simulated}`)),
    status?.mode === "shadow" &&
      banner("shadow", "Shadow mode", "coolward only watches and proposes. It writes nothing."),
  );
  if (status) document.title = `${lost ? "Connection lost" : safety()[1]} · ${status.site} · coolward`;
}

export function showGlance() {
  const { status } = state.live;
  const { racks, cracs } = state.site;
  show(byId("site"), status.site);
  show(byId("about"), moment(status.at), ` · ${count(racks.length, "rack")} · ${count(cracs.length, "unit")}`);
  showSafety(status);
  showControl(status);
  showSaving(status, state.live.power);
  showAlarms();
}

function showSafety(status) {
  const [tone, word, meaning] = safety();
  const [worst, ...others] = alarms();
  const aside = worst ? chip(worst.severity, count(1 + others.length, "alarm")) : "no alarms";
  const unprotected = listed(status.details.unprotected_racks);
  const risk = unprotected && h("p.muted", `If one unit stops, ${unprotected} may overheat.`);
  show(
    byId("safety"),
    h("div", headline("The hall is", tone, word, aside), h("p.muted", meaning), risk),
    facts(
      [degrees(status.max_inlet_c), "hottest inlet"],
      [difference(status.headroom_k), "least headroom"],
      [`${number(racksRead(), 0)} of ${number(state.site.racks.length, 0)}`, "racks read"],
    ),
  );
}

function showControl(status) {
  let [tone, who, aside] = ["accent", "coolward", status.policy];
  let why = sentence(capital(status.reason));
  if (status.mode === "shadow") [tone, who, aside] = ["shadow", "The units", `${status.policy} only proposes`];
  else if (status.safety in GUARDING) [tone, who, aside] = ["warning", "The guard", GUARDING[status.safety]];
  else if (status.arm === "baseline")
    [aside, why] = ["trial baseline", "This block of the trial runs at the fallback setpoints."];
  if (status.policy !== status.chosen_policy) why = `${status.policy} stands in for ${status.chosen_policy}. ${why}`;
  const { learning_pct: learned } = status.details;
  show(
    byId("in-control"),
    headline("In control", tone, who, aside),
    h("p.muted", why, learned < 100 && ` · learning, ${percent(learned)} done`),
  );
  press("mode", status.mode);
  const select = byId("policy");
  show(
    select,
    status.policies.map((name) => h("option", { value: name }, name)),
  );
  if (document.activeElement !== select) select.value = status.chosen_policy;
}

function showSaving(status, now) {
  const { price_per_kwh: price, currency, co2_kg_per_kwh: co2 } = state.tariff;
  const savedKwh = state.day.reduce((sum, point) => sum + point.saved_kwh, 0);
  const hours = Math.min((status.at - (state.day[0]?.at ?? status.at)) / 3600, 24);
  const source = (metered) => (metered ? "metered" : "estimated");
  show(
    byId("saving"),
    h("div", savingNow(status, now)),
    facts(
      [
        `${amount(savedKwh)} kWh`,
        `in the last ${hours < 1 ? `${number(hours * 60, 0)} min` : `${number(hours, 0)} h`}`,
      ],
      price != null && [`${number(savedKwh * price, 2)} ${currency}`, "worth"],
      co2 != null && [`${amount(savedKwh * co2)} kg`, "CO₂"],
      now && (price == null || co2 == null) && [power(now.it_kw), `IT load, ${source(now.it_metered)}`],
    ),
  );
}

function savingNow(status, now) {
  const label = "Saving, estimated";
  const expected = status.details.predicted_saving_kw;
  if (status.mode === "shadow") {
    const hope = expected > 0 && ` In control, ${status.policy} predicts ${power(expected)}.`;
    return [headline(label, "plain", "None"), h("p.muted", "Shadow mode changes nothing.", hope)];
  }
  if (!now?.fallback_kw || now.cooling_kw == null) {
    const needs = "An estimate needs every unit's setpoints, and the IT load or the return air.";
    return [headline(label, "plain", "Unknown"), h("p.muted", needs)];
  }
  const savedKw = now.fallback_kw - now.cooling_kw;
  const plan = expected != null && ` That is now; ${status.policy}'s own figure is a forecast for its plan.`;
  const drawn = `Cooling draws ${now.cooling_metered ? "a metered" : "about"} ${power(now.cooling_kw)}`;
  return [
    headline(label, savedKw > 0 ? "good" : "plain", percent((100 * savedKw) / now.fallback_kw), power(savedKw)),
    h("p.muted", `${drawn}, against an estimated ${power(now.fallback_kw)} at the fallback setpoints.`, plan),
  ];
}

// The daemon's alarms and its failing services, the critical ones first.
function alarms() {
  const faults = Object.entries(state.live.faults)
    .filter(([, cause]) => cause)
    .map(([service, cause]) => {
      const [happened, did, to_do] = FAULTS[service];
      return { severity: "warning", happened: `${happened}: ${cause}.`, did, to_do };
    });
  return [...state.live.status.alarms, ...faults].sort((a, b) => a.severity.localeCompare(b.severity));
}

function showAlarms() {
  const withCommands = (text) => text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));
  const part = (label, text) => h("p", h("small", label), withCommands(sentence(text)));
  show(
    byId("alarms"),
    alarms().map(({ severity, happened, did, to_do }) =>
      h(
        `article.card.alarm.${severity}`,
        part(capital(severity), happened),
        part("What coolward did", did),
        part("What to do", to_do),
      ),
    ),
  );
}
