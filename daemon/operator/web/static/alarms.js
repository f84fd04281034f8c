// The alarms, the critical ones first. Those of one kind fold into one card, so that many cannot bury the page.

import { byId, h, show } from "./dom.js";
import { capital, count, listed, moment, sentence } from "./format.js";
import { grouped, ownerOf } from "./hall.js";
import { muteButton } from "./sensors.js";
import { state } from "./state.js";

const KINDS_SHOWN = 3; // until all are asked for; a critical kind is always shown
const RACKS_LISTED = 10;
const OF_A_SENSOR = ["sensor-lost", "sensor-frozen", "sensor-suspect", "battery-low"];

export const withCommands = (text) => text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));

export function showAlarms() {
  const kinds = [...grouped(state.alarms, ({ code }) => code).values()];
  const first = Math.max(KINDS_SHOWN, kinds.filter(([{ severity }]) => severity === "critical").length);
  const rest = kinds.slice(first).flat().length;
  show(
    byId("alarms"),
    (state.allAlarms ? kinds : kinds.slice(0, first)).map(cards),
    rest > 0 &&
      h("button", { name: "all-alarms" }, state.allAlarms ? "Show fewer" : `Show ${count(rest, "more warning")}`),
  );
}

function cards(kind) {
  const [first, ...others] = kind;
  const open = state.unfolded === first.code;
  const fold =
    others.length > 0 &&
    h(
      "button.small",
      { name: "fold", value: first.code, "aria-expanded": String(open) },
      `${open ? "Hide" : "Show"} ${others.length} more like it`,
    );
  return [card(first, open ? [first] : kind, fold), open && others.map((alarm) => card(alarm))];
}

// `covered` are the alarms that the card stands for.
function card(alarm, covered = [alarm], fold = false) {
  const { code, subject, severity, since, happened, did, to_do } = alarm;
  const owner = ownerOf(alarm);
  const part = (label, text) => h("p", h("small", label), withCommands(sentence(text)));
  const racks = [...new Set(covered.flatMap((alarm) => alarm.racks))];
  const sensor = OF_A_SENSOR.includes(code) ? subject : code === "humidity" && `${subject}/humidity`;
  return h(
    `article.card.alarm.${severity}`,
    part([capital(severity), since > 0 && ` · since ${moment(since)}`], happened),
    part("What coolward did", did),
    part("What to do", to_do),
    h(
      "div.controls",
      racks.length > 0 && h("span.muted", `${count(racks.length, "rack")}: ${listed(racks, RACKS_LISTED)}`),
      owner && h("button.small", { name: owner.kind, value: owner.name }, `Open ${owner.name}`),
      sensor && subject !== "others" && muteButton(sensor, false, sensor),
      fold,
    ),
  );
}
