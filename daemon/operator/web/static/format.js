// Figures as people read them. The daemon speaks °C; only this file knows °F.

import { state } from "./state.js";

const formats = new Map();

export function number(value, digits = 1) {
  if (value == null || Number.isNaN(value)) return "–";
  if (!formats.has(digits)) {
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
    formats.set(digits, new Intl.NumberFormat("en", options));
  }
  return formats.get(digits).format(value);
}

const inFahrenheit = () => state.scale === "F";
export const onScale = (celsius) => (celsius != null && inFahrenheit() ? celsius * 1.8 + 32 : celsius);
export const degrees = (celsius) => `${number(onScale(celsius))} °${state.scale}`;
export const stepOnScale = (kelvin) => (kelvin != null && inFahrenheit() ? kelvin * 1.8 : kelvin);
export const difference = (kelvin, digits = 1) => `${number(stepOnScale(kelvin), digits)} °${state.scale}`;
export const amount = (value) => number(value, Math.abs(value) < 100 ? 1 : 0);
export const percent = (value) => `${number(value, 0)} %`;
export function setpoint(unit, value) {
  if (unit === "" && (value === 0 || value === 1)) return value ? "on" : "off";
  return unit === "°C" ? degrees(value) : unit.startsWith("%") ? percent(value) : `${number(value)} ${unit}`;
}
export const count = (n, noun) => `${number(n, 0)} ${noun}${n === 1 ? "" : "s"}`;
const LISTED_LETTERS = 15; // for each name that is asked for: of long names, fewer are listed

// A policy's details may hold anything in place of names.
export function listed(names, most = 4) {
  if (!Array.isArray(names)) return "";
  const shown = names.slice(0, most);
  while (shown.length > 1 && shown.join("").length > most * LISTED_LETTERS) shown.pop();
  const more = names.length - shown.length;
  return shown.join(", ") + (more ? ` and ${number(more, 0)} more` : "");
}
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const money = (value) => `${number(value, Math.abs(value) < 1000 ? 2 : 0)} ${state.tariff.currency}`.trim();
export const likely = ([low, high]) => `likely ${amount(low)} to ${amount(high)} kWh`;
export const power = (kw) => `${amount(kw)} kW`;

// The daemon's sentences hold figures in °C and differences in K.
export function sentence(text) {
  if (!inFahrenheit()) return text;
  return text.replace(/(?<![\w.])(-?\d+(?:\.\d+)?) (°C|K)(?!\w)/g, (_, value, unit) =>
    unit === "K" ? difference(Number(value)) : degrees(Number(value)),
  );
}

// Times are the site's, wherever the browser is. One that does not know the site's zone shows UTC, and says so.
export function zone() {
  try {
    dateFormat(state.time_zone, {});
    return state.time_zone;
  } catch {
    return "UTC";
  }
}

function dateFormat(timeZone, options, locale = "en-GB") {
  const key = JSON.stringify([timeZone, options]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(locale, { timeZone, ...options }));
  return formats.get(key);
}

const TIME = { hour: "2-digit", minute: "2-digit" };
const HALF_A_YEAR_S = 183 * 86400;
const inZone = (at, options, locale) => dateFormat(zone(), options, locale).format(at * 1000);
const isFar = (at) => Math.abs(at - state.live?.status.at) > HALF_A_YEAR_S;
const dated = (at) => ({ day: "numeric", month: "short", ...(isFar(at) && { year: "numeric" }) });

export const time = (at, seconds) => inZone(at, { ...TIME, ...(seconds && { second: "2-digit" }) });
export const day = (at) => inZone(at, { day: "numeric", month: "short" });
export const moment = (at) => inZone(at, { ...dated(at), ...TIME });
export const instant = (at) => inZone(at, { ...dated(at), ...TIME, second: "2-digit" });
export function duration(seconds) {
  if (seconds < 3600) return `${number(seconds / 60, 0)} min`;
  return seconds < 3 * 86400 ? `${number(seconds / 3600)} h` : `${number(seconds / 86400)} days`;
}

// To and from the text of a date-and-time field, which is in the order that the Swedish locale uses.
export const toField = (at) => inZone(at, { dateStyle: "short", timeStyle: "short" }, "sv").replace(" ", "T");
export function fromField(text) {
  const asUtc = (own) => Date.parse(`${own}Z`) / 1000;
  const closer = (at) => at + asUtc(text) - asUtc(toField(at));
  return closer(closer(asUtc(text))); // twice, in case summer time begins or ends in between
}
