// The operator's actions. Each is confirmed first, and a failure is never silent.

import { post, Refusal } from "./api.js";
import { ask } from "./dialog.js";
import { chip, h } from "./dom.js";
import { count, sentence } from "./format.js";

const HOLD_HOURS = { "1 hour": 1, "4 hours": 4, "12 hours": 12, "1 day": 24, "1 week": 168, "Until resumed": "" };

async function send(path, change) {
  document.body.style.cursor = "progress";
  try {
    return await post(path, change);
  } catch (error) {
    if (error instanceof Refusal) ask("That did not work", h("p", error.message));
    else ask("No answer", h("p", "The change may or may not have been made. Check with “coolward status”."));
    return null;
  } finally {
    document.body.style.cursor = "";
  }
}

export async function handBack() {
  const what = "Every unit that coolward holds returns to its fallback setpoints, and coolward stops writing.";
  if (!(await ask("Hand back all units?", h("p", what), "Hand back", "danger"))) return;
  const answer = await send("mode", { mode: "shadow" });
  if (!answer) return;
  const units = Object.entries(answer.units).sort(([, a], [, b]) => Boolean(b) - Boolean(a));
  const failed = units.filter(([, error]) => error).length;
  ask(failed ? `${count(failed, "unit")} did not confirm` : "Handed back", [
    h("p", failed ? "Set these at their panels." : units.length ? "Every unit confirmed." : "No unit was held."),
    h(
      "ul",
      units.map(([name, error]) =>
        h(
          "li",
          h("span", h("b", name), error && h("p", sentence(error))),
          error ? chip("critical", "Not confirmed") : chip("good", "Confirmed"),
        ),
      ),
    ),
  ]);
}

export async function takeControl(policy) {
  const what = `coolward will write what ${policy} proposes to the units, within the guard's limits.`;
  if (await ask("Take control?", h("p", what), "Take control")) await send("mode", { mode: "control" });
}

export async function swapPolicy(name) {
  const what = "It starts from the live setpoints, with its default options.";
  if (await ask(`Switch to ${name}?`, h("p", what), "Switch")) await send("policy", { name });
}

export async function hold(crac) {
  const choices = Object.entries(HOLD_HOURS).map(([text, value]) =>
    h("option", { value, selected: value === 4 }, text),
  );
  const answer = await ask(
    `Put ${crac} on hold?`,
    [
      h("p", "coolward will not write to this unit, not even in an emergency."),
      h("label", "Reason", h("input", { name: "reason", required: "", maxlength: 500, pattern: ".*\\S.*" })),
      h("label", "For", h("select", { name: "hours" }, choices)),
    ],
    "Hold",
  );
  if (answer) await send("hold", { crac, reason: answer.reason, hours: Number(answer.hours) || null });
}

export async function resume(crac) {
  const what = "The unit follows the policy again, from its live setpoints.";
  if (await ask(`Resume ${crac}?`, h("p", what), "Resume")) await send("resume", { crac });
}
