// The operator's actions. Each is confirmed first, and a failure is never silent.

import { get, post, Refusal } from "./api.js";
import { ask } from "./dialog.js";
import { chip, h, show } from "./dom.js";
import { count, listed, sentence } from "./format.js";
import { find } from "./hall.js";
import { terms } from "./sensors.js";
import { signIn } from "./session.js";
import { state } from "./state.js";
import { handBackInWords, STATES } from "./units.js";

const HOURS = { "1 hour": 1, "4 hours": 4, "12 hours": 12, "1 day": 24, "1 week": 168 };
const MUTING = "coolward will ignore its readings, even hot ones, and raise no alarm about them.";
const PROGRESS_EVERY_MS = 250;

// Shows what `progress()` gives for as long as the daemon takes, unless that is no time at all.
async function withProgress(path, change, progress) {
  const [began, holder] = [Date.now(), h("div.progress", { role: "status" })];
  let dialog = null;
  const timer = setInterval(() => {
    show(
      holder,
      h("progress"),
      h("p", `Waiting for the daemon: ${Math.round((Date.now() - began) / 1000)} s`),
      progress(),
    );
    dialog ??= ask("Working…", holder);
  }, PROGRESS_EVERY_MS);
  try {
    return await post(path, change);
  } finally {
    clearInterval(timer);
    dialog?.close();
  }
}

// Resolves to the answer, or to null. An order that is in force but unsaved has no answer, and gets `instead()`.
async function send(path, change, instead = () => null, progress = () => null) {
  try {
    return await withProgress(path, change, progress);
  } catch (error) {
    if (error.status === 401) {
      const revoked = sessionStorage.getItem("token") && "Your token is no longer valid.";
      return (await signIn(revoked)) ? send(path, change, instead, progress) : null;
    }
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
  const answer = await send("mode", { mode: "shadow" }, unitsNow, handBackSoFar);
  if (answer) showHandedBack(answer);
}

function handBackSoFar() {
  const held = state.units.filter((unit) => ["held", "returning"].includes(unit.state)).map(({ name }) => name);
  const waiting = held.length > 0 && ` Waiting for ${listed(held, 10)}.`;
  return h("p", `${state.units.length - held.length} of ${count(state.units.length, "unit")} are not held.`, waiting);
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

export async function takeControl() {
  const policy = state.live.status.chosen_policy;
  const what = `coolward will write what ${policy} proposes, within the guard's limits, also after a restart.`;
  if (await ask("Take control?", h("p", what), "Take control")) await send("mode", { mode: "control" });
}

// The present policy can be picked too, which starts it again after a failure.
export async function swapPolicy() {
  const { policies, chosen_policy: chosen } = state.live.status;
  const options = h("p.muted");
  const choices = policies.map((value) => h("option", { value, selected: value === chosen }, value));
  const select = h("select", { name: "name" }, choices);
  const describe = () => {
    const filed = listed(state.filed_options[select.value], 10);
    show(options, filed ? `It takes the site file's options: ${filed}.` : "It takes its default options.");
  };
  select.addEventListener("change", describe);
  describe();
  const what = h("p", "It starts from the live setpoints, and stays the policy after a restart.");
  const answer = await ask("Change the policy?", [h("label", "Policy", select), options, what], "Switch");
  if (answer) await send("policy", answer);
}

// What stands when a dialog opens. The daemon refuses the change if it would end an order that was given since.
const holdsSeen = (name) => [find({ kind: "unit", name }).hold].filter(Boolean);
const mutesSeen = (sensor) =>
  Object.entries(state.live.status.mutes)
    .filter(([name]) => name === sensor || name.startsWith(`${sensor}/`) || name.startsWith(`${sensor}-`))
    .map(([, order]) => order);

export async function hold(crac) {
  const what = "coolward first hands the unit back. From then on it never writes to it, not even in an emergency.";
  const seen = holdsSeen(crac);
  const order = await askForOrder(`Put ${crac} on hold?`, h("p", what), "Hold", "resumed");
  const progress = () => h("p", `${crac} is being handed back.`);
  const status = order && (await send("hold", { crac, seen, ...order }, statusNow, progress));
  const unit = status?.cracs.find(({ name }) => name === crac);
  if (!unit) return;
  ask(`${crac} is ${unit.state === "returning" ? "not handed back yet" : "on hold"}`, h("p", handBackInWords(unit)));
}

export async function resume(crac) {
  const [what, seen] = ["The unit follows the policy again, from its live setpoints.", holdsSeen(crac)];
  const ending = seen.map((order) => h("p", "This ends the hold: ", terms(order, "resumed")));
  if (await ask(`Resume ${crac}?`, [ending, h("p", what)], "Resume")) await send("resume", { crac, seen });
}

export async function mute(sensor) {
  const seen = mutesSeen(sensor);
  const order = await askForOrder(`Mute ${sensor}?`, h("p", MUTING), "Mute", "unmuted");
  if (order) await send("mute", { sensor, seen, ...order });
}

export async function unmute(sensor) {
  const [what, seen] = ["coolward will act on its readings again.", mutesSeen(sensor)];
  if (await ask(`Unmute ${sensor}?`, h("p", what), "Unmute")) await send("unmute", { sensor, seen });
}
