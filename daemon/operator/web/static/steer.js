// The operator's actions. Each is confirmed first, and a failure is never silent.

import { get, post, Refusal } from "./api.js";
import { ask } from "./dialog.js";
import { chip, h } from "./dom.js";
import { count, sentence } from "./format.js";
import { handBackInWords, STATES } from "./units.js";

const HOURS = { "1 hour": 1, "4 hours": 4, "12 hours": 12, "1 day": 24, "1 week": 168 };
const MUTING = "coolward will ignore its readings, even hot ones, and raise no alarm about them.";

// Resolves to the answer, or to null. An order that is in force but unsaved has no answer, and gets `instead()`.
async function send(path, change, instead = () => null) {
  document.body.style.cursor = "progress";
  try {
    return await post(path, change).finally(() => (document.body.style.cursor = ""));
  } catch (error) {
    if (error.unsaved) {
      await ask("Done, but not saved", h("p", error.message));
      return instead();
    }
    if (error instanceof Refusal) ask("That did not work", h("p", error.message));
    else ask("No answer", h("p", "The change may or may not have been made. Check with “coolward status”."));
    return null;
  }
}

const statusNow = () => get("status").catch(() => null);

async function unitsNow() {
  const status = await statusNow();
  const each = (key) => Object.fromEntries(status.cracs.map((crac) => [crac.name, crac[key]]));
  return status && { units: {}, setpoints: each("summary"), states: each("state") };
}

// The reason and the length of a hold or a mute.
async function askForOrder(title, content, action, lifted) {
  const lengths = Object.entries({ ...HOURS, [`Until ${lifted}`]: "" }).map(([text, value]) =>
    h("option", { value, selected: value === 4 }, text),
  );
  const answer = await ask(
    title,
    [
      content,
      h("label", "Reason", h("input", { name: "reason", required: "", maxlength: 500, pattern: ".*\\S.*" })),
      h("label", "For", h("select", { name: "hours" }, lengths)),
    ],
    action,
  );
  return answer && { ...answer, hours: Number(answer.hours) || null };
}

export async function handBack() {
  const what = "Every unit that coolward holds returns to its fallback setpoints, and coolward stops writing.";
  if (!(await ask("Hand back all units?", h("p", what), "Hand back", "danger"))) return;
  const answer = await send("mode", { mode: "shadow" }, unitsNow);
  if (answer) showHandedBack(answer);
}

function showHandedBack({ units, setpoints, states }) {
  const rows = Object.keys({ ...setpoints, ...units }).map((name) => {
    let verdict = STATES[states[name]];
    if (units[name] || states[name] === "returning") verdict = ["critical", "Not confirmed"];
    else if (units[name] === null && (states[name] ?? "free") === "free") verdict = ["good", "Confirmed"];
    return { name, tone: verdict[0], word: verdict[1] };
  });
  const toned = (...tones) => rows.filter(({ tone }) => tones.includes(tone));
  const [failed, others, confirmed] = [toned("critical"), toned("warning", "plain", "accent"), toned("good")];
  let outcome = "Every unit confirmed.";
  if (failed.length) outcome = "coolward keeps trying. Set these at their panels.";
  else if (others.length) outcome = "coolward holds no unit. Some were not its to return: check their values.";
  ask(failed.length ? `${count(failed.length, "unit")} did not confirm` : "Handed back", [
    h("p", outcome),
    h(
      "ul",
      [...failed, ...others, ...confirmed].map(({ name, tone, word }) => {
        const lines = [units[name], setpoints[name]].map((text) => text && h("p.muted", sentence(text)));
        return h("li", h("span", h("b", name), lines), chip(tone, word));
      }),
    ),
  ]);
}

export async function takeControl(policy) {
  const what = `coolward will write what ${policy} proposes, within the guard's limits, also after a restart.`;
  if (await ask("Take control?", h("p", what), "Take control")) await send("mode", { mode: "control" });
}

export async function swapPolicy(name) {
  const what = "It starts from the live setpoints, and stays the policy after a restart.";
  if (await ask(`Switch to ${name}?`, h("p", what), "Switch")) await send("policy", { name });
}

export async function hold(crac) {
  const what = "coolward first hands the unit back. From then on it never writes to it, not even in an emergency.";
  const order = await askForOrder(`Put ${crac} on hold?`, h("p", what), "Hold", "resumed");
  const status = order && (await send("hold", { crac, ...order }, statusNow));
  const unit = status?.cracs.find(({ name }) => name === crac);
  if (!unit) return;
  ask(`${crac} is ${unit.state === "returning" ? "not handed back yet" : "on hold"}`, h("p", handBackInWords(unit)));
}

export async function resume(crac) {
  const what = "The unit follows the policy again, from its live setpoints.";
  if (await ask(`Resume ${crac}?`, h("p", what), "Resume")) await send("resume", { crac });
}

export async function mute(sensor) {
  const order = await askForOrder(`Mute ${sensor}?`, h("p", MUTING), "Mute", "unmuted");
  if (order) await send("mute", { sensor, ...order });
}

export async function muteOneOf(crac, sensors) {
  const choices = sensors.map((value) => h("option", { value }, value));
  const content = [h("label", "Sensor", h("select", { name: "sensor" }, choices)), h("p", MUTING)];
  const order = await askForOrder(`Mute a sensor of ${crac}?`, content, "Mute", "unmuted");
  if (order) await send("mute", order);
}

export async function unmute(sensor) {
  const what = "coolward will act on its readings again.";
  if (await ask(`Unmute ${sensor}?`, h("p", what), "Unmute")) await send("unmute", { sensor });
}
