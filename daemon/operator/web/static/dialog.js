import { h } from "./dom.js";

// Resolves to the form's fields by name, or to null if it was dismissed. With no action it only informs.
// The promise has a `close` of its own.
export function ask(title, content, action, tone = "primary") {
  const dismiss = h("button", { type: "button" }, action ? "Cancel" : "Close");
  const form = h(
    "form",
    { method: "dialog" },
    h("h2", title),
    content,
    h("div.controls", dismiss, action && h(`button.${tone}`, { value: "yes" }, action)),
  );
  const dialog = h("dialog", { "aria-label": title }, form);
  dismiss.addEventListener("click", () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  const answer = new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      resolve(dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    });
  });
  return Object.assign(answer, { close: () => dialog.close() });
}
