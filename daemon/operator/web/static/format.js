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
export const setpoint = (unit, value) =>
  unit === "°C" ? degrees(value) : unit.startsWith("%") ? percent(value) : `${number(value)} ${unit}`;
export const count = (n, noun) => `${number(n, 0)} ${noun}${n === 1 ? "" : "s"}`;
// Of a policy's details, which may hold anything.
export function listed(names, most = 4) {
  if (!Array.isArray(names)) return "";
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${number(names.length - most, 0)} more` : "");
}
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const power = (kw) => `${amount(kw)} kW`;

// The daemon's sentences hold figures in °C and differences in K.
export function sentence(text) {
  if (!inFahrenheit()) return text;
  return text.replace(/(?<![\w.])(-?\d+(?:\.\d+)?) (°C|K)(?!\w)/g, (_, value, unit) =>
    unit === "K" ? difference(Number(value)) : degrees(Number(value)),
  );
}

function dateFormat(options) {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (at) => format.format(at * 1000);
}

const TIME = { hour: "2-digit", minute: "2-digit" };
const DAY = { day: "numeric", month: "short" };
export const time = dateFormat(TIME);
export const day = dateFormat(DAY);
export const moment = dateFormat({ ...DAY, ...TIME });
export const instant = dateFormat({ ...DAY, ...TIME, second: "2-digit" });
