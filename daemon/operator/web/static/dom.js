// Builds the page from nodes, never from markup, so that a name or a reason stays text.

export const byId = (id) => document.getElementById(id);

// h("p.muted", {title: "…"}, "text", child). The attributes may be left out, and so are false and null children.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") node.style.cssText = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

// Makes `parent` hold these children, but keeps the nodes that it has, so that an update loses no click or focus.
export function show(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof Text) old.data = node.data;
    else {
      for (const { name } of [...old.attributes]) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) {
        if (name === "style") old.style.cssText = value;
        else old.setAttribute(name, value);
      }
      show(old, [...node.childNodes]);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

export function onButton(id, act) {
  byId(id).addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button) act(button.value, button);
  });
}

export function press(id, value) {
  for (const button of byId(id).children) button.setAttribute("aria-pressed", button.value === String(value));
}

export const chip = (tone, text) => h(`span.chip.${tone}`, text);

// A button that opens a rack's or a unit's details.
export const opener = ({ kind, name }, ...children) =>
  h("button.opener", { name: kind, value: name }, children.length ? children : name);

function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");
}
