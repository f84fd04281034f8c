// The floor plan: a button for each rack and unit, with zoom, and arrow keys between them.

import { byId, h, onButton, press, show } from "../dom.js";
import { matcher } from "../search.js";
import { look, state } from "../state.js";
import { legend, lookOf } from "./cells.js";
import { layOut } from "./layout.js";
import { shortener } from "./names.js";

const SMALL_HALL = 80; // up to this many racks keep cells that can be read and tapped, if need be by scrolling
const LEAST_PX = { small: [58, 38], large: [4, 4] };
const MOST_PX = [170, 64];
const LETTER_PX = { full: 6.7, figure: 6, name: 5.4 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const [viewport, plan] = [byId("viewport"), byId("plan")];
let laidOutFor = null;
let layout = null;
let names = null; // a shortener for the racks', and one for the units'
let fitPx = null;
let zoom = 1;
let pointed = null; // the cell under the pointer or the focus
let tabStop = null;

const cellOf = (node) => layout.cells.find((cell) => cell.button === node.closest(".cell"));
const current = ({ thing: { kind }, index }) => state[`${kind}s`][index];
const cellPx = () => fitPx.map((px, axis) => Math.min(px * zoom, MOST_PX[axis]));

function build(room) {
  const least = LEAST_PX[state.racks.length <= SMALL_HALL ? "small" : "large"];
  layout = layOut(state.racks, state.cracs, room, least[0]);
  const [wide, high] = [room.width / layout.columns, room.height / layout.rows];
  fitPx = [Math.min(wide, 4 * high), Math.min(high, 1.5 * wide)].map((px, axis) =>
    Math.min(Math.max(px, least[axis]), MOST_PX[axis]),
  );
  const namesOf = (things) => shortener(things.map(({ name }) => name));
  names = { rack: namesOf(state.racks), unit: namesOf(state.cracs) };
  const indices = new Map([state.racks, state.cracs].flatMap((things) => things.map((thing, n) => [thing, n])));
  for (const cell of layout.cells) {
    const { kind, name } = cell.thing;
    cell.index = indices.get(cell.thing);
    cell.button = h("button", { name: kind, value: name, tabindex: -1, style: `--x: ${cell.x}; --y: ${cell.y}` });
  }
  plan.replaceChildren(
    ...layout.labels.map(({ text, x, y, span, isRow }) =>
      h(isRow ? "span.row" : "span", { title: text, style: `--x: ${x}; --y: ${y}; --span: ${span}` }, text),
    ),
    ...layout.cells.map(({ button }) => button),
  );
  pointed = null;
  tabStop = layout.cells[0];
  tabStop.button.tabIndex = 0;
}

export function showPlan() {
  const room = { width: viewport.offsetWidth - 1, height: Math.min(0.7 * screen.height, 640) };
  const edition = `${state.live.edition} ${room.width}`;
  if (edition !== laidOutFor) build(room);
  laidOutFor = edition;
  const [w, high] = cellPx();
  const detail =
    w >= 56 && high >= 54 ? "full" : w >= 40 && high >= 32 ? "figure" : w >= 22 && high >= 12 ? "name" : "";
  const letters = Math.floor((w - 5) / LETTER_PX[detail || "name"]);
  plan.className = detail || (high < 9 ? "dots tiny" : "dots");
  plan.style.cssText = `--w: ${w}px; --h: ${high}px; width: ${w * layout.columns}px; height: ${high * layout.rows}px`;
  viewport.style.maxHeight = `${Math.max(room.height, fitPx[1] * layout.rows) + 18}px`;
  const matches = matcher();
  for (const cell of layout.cells) paint(cell, detail, letters, matches);

  press("lens", state.lens);
  byId("zoom").firstElementChild.disabled = zoom === 1;
  byId("zoom").lastElementChild.disabled = w === MOST_PX[0] && high === MOST_PX[1];
  show(byId("legend"), legend());
  showPointed(detail, letters);
}

// Only what has changed is touched, as a hall has thousands of cells.
function paint(cell, detail, letters, matches) {
  const thing = current(cell);
  const { classes, tone, figure, note, words } = lookOf(thing);
  const isOpen = state.opened?.kind === thing.kind && state.opened.name === thing.name;
  const className = `cell ${classes}${isOpen ? " open" : ""}${!matches ? "" : matches(thing) ? " found" : " dimmed"}`;
  const painted = `${className} ${tone} ${words} ${figure} ${detail} ${letters}`;
  if (painted === cell.painted) return;
  cell.painted = painted;
  cell.button.className = className;
  cell.button.ariaLabel = `${thing.name}: ${words}`;
  cell.button.style.setProperty("--tone", tone);
  show(
    cell.button,
    detail && h("small", names[thing.kind].shorten(thing.name, letters)),
    (detail === "full" || detail === "figure") && h("b", figure),
    detail === "full" && h("small", note),
  );
}

let hint = "";

function showPointed(detail, letters) {
  if (letters != null) {
    const [start, end] = names.rack.cutFor(letters);
    if (detail) hint = start || end ? `The racks are ${start}…${end}` : "";
    else hint = "Zoom in to read the names, or search for one.";
  }
  show(byId("pointed"), pointed ? pointed.button.ariaLabel : hint);
}

// Keeps the place under this point of the screen where it is. A factor of 0 fits the whole hall.
function zoomBy(factor, point) {
  const [box, before] = [viewport.getBoundingClientRect(), plan.getBoundingClientRect()];
  const { x, y } = point ?? { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  zoom = Math.min(Math.max(zoom * factor, 1), Math.max(...MOST_PX.map((px, axis) => px / fitPx[axis])));
  showPlan();
  const after = plan.getBoundingClientRect();
  viewport.scrollBy(
    after.x + ((x - before.x) / before.width) * after.width - x,
    after.y + ((y - before.y) / before.height) * after.height - y,
  );
}

// Brings a rack or a unit into the middle of the plan, large enough to read.
export function showOnPlan({ kind, name }) {
  const { button } = layout.cells.find(({ thing }) => thing.kind === kind && thing.name === name);
  zoom = Math.max(zoom, ...LEAST_PX.small.map((px, axis) => px / fitPx[axis]));
  showPlan();
  viewport.scrollIntoView({ block: "center" });
  button.scrollIntoView({ block: "center", inline: "center" });
  button.focus();
}

// The nearest cell that way. One that is off to a side counts as further.
function neighbour(from, [dx, dy]) {
  const cost = ({ x, y }) => {
    const ahead = (x - from.x) * dx + (y - from.y) * dy;
    return ahead < 0.2 ? Infinity : ahead + 4 * Math.abs((x - from.x) * dy + (y - from.y) * dx);
  };
  return layout.cells.reduce((best, cell) => (cost(cell) < cost(best) ? cell : best), from);
}

function point({ type, target }) {
  pointed = type === "pointerleave" || type === "focusout" ? null : cellOf(target);
  if (type === "focusin" && pointed) {
    tabStop.button.tabIndex = -1;
    (tabStop = pointed).button.tabIndex = 0;
  }
  showPointed();
}

let pinched = null; // the distance between two fingers

function pinch(event) {
  const [a, b] = event.touches;
  const apart = b ? Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) : null;
  if (apart && event.cancelable) event.preventDefault();
  if (apart && pinched) zoomBy(apart / pinched, { x: (a.clientX + b.clientX) / 2, y: (a.clientY + b.clientY) / 2 });
  pinched = apart;
}

onButton("lens", (lens) => look({ lens }));
onButton("zoom", (factor) => zoomBy(Number(factor)));
for (const type of ["pointerover", "pointerleave", "focusin", "focusout"]) plan.addEventListener(type, point);
for (const type of ["touchstart", "touchmove", "touchend"]) viewport.addEventListener(type, pinch, { passive: false });
viewport.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 200), event);
});
plan.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
  if (factor) zoomBy(factor, event.target.getBoundingClientRect());
  else if (event.key in ARROWS) neighbour(cellOf(event.target), ARROWS[event.key]).button.focus();
  else return;
  event.preventDefault();
});
