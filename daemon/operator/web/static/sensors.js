// Sensors that are in doubt, and those that an operator has muted.

import { byId, h, show } from "./dom.js";
import { count, moment } from "./format.js";
import { state } from "./state.js";

// The daemon's word for a reading that is not good, and the page's.
export const DOUBTS = {
  late: "old",
  stale: "old",
  suspect: "suspect",
  frozen: "frozen",
  bad: "unread",
  muted: "muted",
};

// `value` is what the daemon uses, `read` what the sensor gave, and `doubt` null for a good reading.
export function reading(sensor, value) {
  const { quality, value: gave } = state.live.doubts[sensor] ?? {};
  return { sensor, value, read: value ?? gave, doubt: DOUBTS[quality] ?? (value == null ? "unread" : null) };
}

export function muteButton(sensor, muted = false, what = "") {
  const action = muted ? "Unmute" : "Mute";
  const attributes = { name: action.toLowerCase(), value: sensor, "aria-label": `${action} ${sensor}` };
  return h("button.steers.small", attributes, action, what && ` ${what}`);
}

export const terms = ({ reason, who, until }, lifted) => [
  h("b", reason),
  ` · ${who} · until ${until ? moment(until) : lifted}`,
];

export function showMutes() {
  const orders = new Map(Object.entries(state.live.status.mutes));
  const sensors = orders.size;
  // One order on a whole rack is one line.
  for (const { name, inlets } of state.racks.filter((rack) => rack.doubt === "muted")) {
    const order = orders.get(inlets[0].sensor);
    const isSame = (other) => order && other?.reason === order.reason && Math.abs(other.until - order.until) < 1;
    if (!inlets.every(({ sensor }) => isSame(orders.get(sensor)))) continue;
    for (const [index, { sensor }] of inlets.entries())
      for (const each of [sensor, `${name}/humidity-${index + 1}`]) if (isSame(orders.get(each))) orders.delete(each);
    orders.set(name, order);
  }
  const line = ([name, order]) => h("li", h("p", h("b", name), ": ", terms(order, "unmuted")), muteButton(name, true));
  show(byId("mutes"), sensors > 0 && [h("h3", `${count(sensors, "sensor")} muted`), h("ul", [...orders].map(line))]);
}
