// Who is signed in. The daemon takes the name from the token; the page sends none.

import { get, whyNot } from "./api.js";
import { ask } from "./dialog.js";
import { byId, chip, h, show } from "./dom.js";
import { state } from "./state.js";

function takeTokenFromAddress() {
  const token = location.hash.match(/^#token=([\w-]+)/)?.[1];
  if (!token) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}
takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);

export const isReadOnly = () => state.live?.signed_in?.role === "read-only";

// Resolves to whether someone has signed in.
export async function signIn(complaint) {
  const field = { name: "token", type: "password", required: "", pattern: "\\s*[!-~]+\\s*", autocomplete: "off" };
  const content = [
    complaint && h("p.notice.critical", complaint),
    h("label", "Token", h("input", field)),
    h("p.muted", "Make your own with ", h("code", "coolward token add NAME"), ", and the log will carry your name."),
    h("p.muted", "The shared token, in the file “token” in the daemon's state folder, works too."),
  ];
  const token = (await ask("Sign in", content, "Sign in"))?.token.trim();
  if (!token) return false;
  try {
    if (!(await get("live", {}, token)).signed_in) return signIn("That token was refused.");
  } catch (error) {
    return signIn(error.status === 401 ? "That token was refused." : whyNot(error));
  }
  sessionStorage.setItem("token", token);
  return true;
}

// Starts the page afresh, so that nothing is left on it that needed the token.
export function signOut() {
  sessionStorage.removeItem("token");
  location.reload();
}

export function showSession() {
  const holder = state.live?.signed_in;
  show(
    byId("session"),
    holder && [
      h("span", h("span.muted.wide", "Signed in: "), h("b", holder.name ?? "shared token")),
      isReadOnly() && chip("plain", "Read-only"),
    ],
    h("button", { name: holder ? "sign-out" : "sign-in" }, holder ? "Sign out" : "Sign in"),
  );
}
