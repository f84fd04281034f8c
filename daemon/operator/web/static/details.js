// One rack or unit: its alarms, sensors, what cools it or what it cools, its history and its events.
// The address names it, so that it can be sent to a colleague, and so that Back closes it.

import { withCommands } from "./alarms.js";
import { get, latest } from "./api.js";
import { Charts } from "./charts.js";
import { byId, chip, h, opener, show } from "./dom.js";
import { capital, count, degrees, difference, moment, number, onScale, percent, sentence, setpoint } from "./format.js";
import { cooledBy, find, isAbout } from "./hall.js";
import { swatch, unitColour } from "./plan/cells.js";
import { showOnPlan } from "./plan/plan.js";
import { andMore, rackLine } from "./racks.js";
import { DOUBTS, muteButton } from "./sensors.js";
import { look, state } from "./state.js";
import { entryLine, showInTimeline } from "./timeline.js";
import { holdButton, setpoints, stateOf } from "./units.js";
import { whatIfOf } from "./what-if.js";

const LISTED = 8;
const NOT_LEARNED = "Not known yet. A policy such as mpc learns it while it is in control.";
// Each chart's title, and the name and tone of each point's line.
const CHARTS = {
  Inlet: { inlet: ["Hottest", "warning"] },
  Air: { return: ["Return", "warning"], supply: ["Supply", "accent"], temperature: ["Setpoint", "muted"] },
  Fan: { fan_speed: ["Measured", "accent"], fan: ["Setpoint", "shadow"] },
  Pressure: { floor_pressure: ["Measured", "accent"], pressure: ["Setpoint", "muted"] },
  Water: { water_supply: ["Supply", "accent"], water: ["Setpoint", "muted"] },
  Coolant: { watched_return: ["Return", "warning"], watched_supply: ["Supply", "accent"] },
  Humidity: {
    inlet_humidity: ["Most humid inlet", "accent"],
    return_humidity: ["Return", "accent"],
    humidity: ["Setpoint", "muted"],
  },
  Power: { rack_power: ["Metered", "good"], crac_power: ["Metered", "good"], watched_power: ["Metered", "good"] },
};

const panel = byId("details");
let sensors = [];
let returnFocus = null;
let onceClosed = null;

const isOnPlan = (thing) => thing.kind === "rack" || state.cracs.includes(thing);
const of = () => state.opened?.name;

function chartsOf({ at, lines }) {
  const charted = Object.values(CHARTS).flatMap(Object.keys);
  const others = Object.keys(lines).filter((point) => !charted.includes(point) && lines[point].unit);
  const titled = others.map((point) => [capital(point.replaceAll("_", " ")), { [point]: ["Mean", "accent"] }]);
  return [...Object.entries(CHARTS), ...titled].flatMap(([title, points]) => {
    // History has a speed for a fan with no setpoint too, which was never set or measured.
    const isOwn = (point) => points[point][0] !== "Setpoint" || find(state.opened)?.setpoints?.[point];
    const present = Object.keys(points).filter((point) => point in lines && isOwn(point));
    if (!present.length) return [];
    const isAir = lines[present[0]].unit === "°C";
    const drawn = present.map((point) => {
      const [name, tone] = points[point];
      const values = lines[point][point === "inlet" ? "highest" : "mean"];
      return { name, tone, dashed: tone === "muted", values: isAir ? values.map(onScale) : values };
    });
    const redline = title === "Inlet" && find(state.opened)?.redline_c;
    if (redline)
      drawn.push({ name: "Redline", tone: "critical", dashed: true, values: at.map(() => onScale(redline)) });
    const floor = ["Fan", "Power"].includes(title) ? 0 : null;
    return [{ title, unit: isAir ? `°${state.scale}` : lines[present[0]].unit, floor, lines: drawn }];
  });
}

function spanShown() {
  const { hours, until } = charts.span;
  return { since: Math.max((until ?? state.live.status.at) - hours * 3600, 0), until };
}

// They follow the charts' span, so that zooming in on a move finds its reason.
const loadEvents = latest(
  () => get("timeline", { of: of(), trail: ["writes", "alarms", "changes"], ...spanShown(), limit: LISTED }),
  (timeline, why) => {
    const lines = timeline?.entries.map(entryLine) ?? [];
    show(
      byId("details-events"),
      h("h3", "Events in this span"),
      h("ol.entries", lines.length ? lines : h("li.empty", why ?? "None.")),
      timeline?.older && h("button", { name: "in-timeline" }, "All of them, in the timeline"),
    );
  },
);

export const charts = new Charts(
  byId("details-history"),
  h("h3", "History"),
  (span) => get("series", { of: of(), ...span }),
  (answer) => (state.opened ? chartsOf(answer) : []),
  loadEvents,
);

export const loadSensors = latest(
  () => get("sensors", { of: of() }),
  (answer) => {
    sensors = answer ?? [];
    look({});
  },
);

export function loadDetailsHistory() {
  charts.load(true);
  loadEvents(true);
}

export function open(kind, name) {
  const address = `#${new URLSearchParams({ [kind]: name })}`;
  if (state.opened) history.replaceState(history.state, "", address);
  else history.pushState("opened", "", address);
  followAddress();
}

export function close(then = null) {
  onceClosed = then;
  if (history.state === "opened") return history.back();
  history.replaceState(null, "", location.pathname);
  followAddress();
}

export function followAddress() {
  const [[kind, name] = []] = new URLSearchParams(location.hash.slice(1));
  const opened = state.live && ["rack", "unit"].includes(kind) && find({ kind, name }) ? { kind, name } : null;
  if (opened?.kind === state.opened?.kind && opened?.name === state.opened?.name) return;
  if (!state.opened) returnFocus = document.activeElement;
  sensors = [];
  charts.forget();
  show(byId("details-events"));
  look({ opened });
  if (opened) {
    panel.scrollTo(0, 0);
    byId("details-name").focus({ preventScroll: true });
    loadSensors();
    charts.look(charts.span.hours, charts.span.until);
  } else if (onceClosed) onceClosed();
  else if (!returnFocus?.closest("#search")) returnFocus?.focus({ preventScroll: true });
  onceClosed = null;
}

export function showDetails() {
  const thing = state.opened && find(state.opened);
  panel.hidden = !thing;
  if (!thing) return;
  panel.style.top = `${byId("top").offsetHeight}px`;
  const alarms = state.alarms.filter((alarm) => isAbout(alarm, thing.name) || alarm.racks.includes(thing.name));
  const [summary, rest] = thing.kind === "rack" ? ofRack(thing) : ofUnit(thing);
  show(byId("details-name"), thing.name);
  show(
    byId("details-now"),
    h("div.controls", summary, isOnPlan(thing) && h("button.small", { name: "on-plan" }, "Show on the plan")),
    h("section", { "aria-label": "Its alarms" }, alarms.length ? alarms.map(alarmLine) : h("p.muted", "No alarms.")),
    rest,
    whatIfOf(thing),
  );
}

const part = (title, ...content) => h("section", { "aria-label": title }, h("h3", title), content);
const fact = (name, value) => h("li", h("span.name.muted", name), h("b", value));

// Past twenty subjects, the rest share one alarm, whose words list only the first few.
function alarmLine({ subject, severity, since, happened, to_do }) {
  const text = subject === "others" ? `${happened.split(":")[0]}: this rack.` : sentence(happened);
  return h(`p.notice.${severity}`, text, h("small", `Since ${moment(since)}. `, withCommands(sentence(to_do))));
}

function sensorLine({ name, value, unit, quality }) {
  const [own, doubt] = [name.slice(of().length + 1), DOUBTS[quality]];
  return h(
    "li.sensor",
    h("span.name.muted", /^\d+$/.test(own) ? `Inlet ${own}` : capital(own.replace(/[-_]/g, " "))),
    doubt && chip(doubt === "muted" ? "plain" : "warning", doubt),
    value != null && h(doubt ? "i.muted" : "b", unit ? setpoint(unit, value) : value ? "yes" : "no"),
    muteButton(name, doubt === "muted"),
  );
}

function ofRack(rack) {
  const { shares, guess } = cooledBy(rack);
  const share = ([name, part]) => {
    const figure =
      part != null && (guess ? h("i.muted", `perhaps ${percent(100 * part)}`) : h("b", percent(100 * part)));
    return h("li", opener({ kind: "unit", name }, swatch(unitColour(name)), h("span.name", name), figure));
  };
  const sensed = rack.inlets.length > 0;
  const summary = [
    h("span.muted", ["Rack", rack.row, rack.tenant].filter(Boolean).join(" · ")),
    sensed && muteButton(rack.name, rack.doubt === "muted", "rack"),
  ];
  const limits = [
    fact("Redline", degrees(rack.redline_c)),
    fact("Headroom", rack.doubt ? "not known" : difference(rack.headroom)),
  ];
  return [
    summary,
    [
      part(
        "Sensors",
        !sensed && h("p.muted", "It has no inlet sensor, so its temperature is not known."),
        h("ul.lines", sensors.map(sensorLine), limits),
      ),
      part(
        "Cooled by",
        guess && h("p.muted", chip("warning", "A guess"), ` ${capital(guess)}.`),
        shares.length ? h("ul.lines", shares.slice(0, LISTED).map(share)) : h("p.muted", NOT_LEARNED),
      ),
    ],
  ];
}

function ofUnit(unit) {
  const own = state.racks
    .map((rack) => [rack, cooledBy(rack)])
    .filter(([, { shares }]) => shares[0]?.[0] === unit.name);
  const guessed = own.filter(([, { guess }]) => guess).length;
  const racks = own.map(([rack]) => rack).sort((a, b) => (a.headroom ?? 1e3) - (b.headroom ?? 1e3));
  const anyKnown = own.length || state.racks.some((rack) => cooledBy(rack).shares.length);
  return [
    [chip(...stateOf(unit)), holdButton(unit)],
    [
      part("Setpoints", setpoints(unit)),
      part("Sensors", h("ul.lines", sensors.map(sensorLine))),
      isOnPlan(unit) &&
        part(
          "Cools",
          h(
            "p.muted",
            anyKnown ? `It gives ${count(racks.length, "rack")} the largest share of their air.` : NOT_LEARNED,
          ),
          guessed > 0 && h("p.muted", chip("warning", "A guess"), ` for ${number(guessed, 0)} of them.`),
          h("ul.lines", racks.slice(0, LISTED).map(rackLine)),
          andMore(racks.length, LISTED),
        ),
    ],
  ];
}

history.scrollRestoration = "manual"; // closing is a step back, which must not move the page
addEventListener("popstate", followAddress);
byId("close-details").addEventListener("click", () => close());
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && state.opened && !document.querySelector("dialog")) close();
});
panel.addEventListener("click", ({ target }) => {
  const [thing, { name } = {}] = [state.opened, target.closest("button") ?? undefined];
  if (name === "on-plan") close(() => showOnPlan(thing));
  if (name === "in-timeline") close(() => showInTimeline(thing.name, spanShown()));
});
