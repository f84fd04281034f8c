// Talks to the daemon. The token lasts as long as the tab, and is asked for when the daemon wants it.

import { ask } from "./dialog.js";
import { h } from "./dom.js";

const READ_TIMEOUT_MS = 6000;

export class Refusal extends Error {
  // The change was made, and only storing it failed.
  get unsaved() {
    return this.message.includes(", but the order was not saved");
  }
}

function takeTokenFromAddress() {
  const token = location.hash.match(/^#token=([\w-]+)/)?.[1];
  if (!token) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}
takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);

let signingIn = null;

async function signIn() {
  const answer = await ask(
    "Sign in",
    [
      h(
        "p.muted",
        sessionStorage.getItem("token") && "That token was refused. ",
        "The token is in the file “token” in the daemon's state folder, unless the site file names another.",
      ),
      h("label", "Token", h("input", { name: "token", type: "password", required: "", pattern: "\\s*[!-~]+\\s*" })),
      h(
        "label",
        "Your name, for the audit trail",
        h("input", { name: "who", maxlength: 200, value: localStorage.getItem("who") ?? "" }),
      ),
    ],
    "Sign in",
  );
  signingIn = null;
  if (!answer) throw new Refusal("This needs the token.");
  sessionStorage.setItem("token", answer.token.trim());
  localStorage.setItem("who", answer.who.trim());
}

async function request(path, options) {
  for (;;) {
    const token = sessionStorage.getItem("token");
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    const reply = await fetch(`/api/${path}`, { headers, ...options() });
    if (reply.ok) return reply.json();
    if (reply.status !== 401) {
      const { detail = reply.statusText } = await reply.json().catch(() => ({}));
      throw new Refusal(
        Array.isArray(detail) ? detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join(" ") : detail,
      );
    }
    await (signingIn ??= signIn());
  }
}

export const get = (path) => request(path, () => ({ signal: AbortSignal.timeout(READ_TIMEOUT_MS) }));

export const post = (path, change) =>
  request(path, () => ({
    method: "POST",
    body: JSON.stringify({ ...change, who: localStorage.getItem("who") || null }),
  }));
