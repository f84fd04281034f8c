// Where each rack and unit stands, in cells: at its `at_m`, or else in rows beneath those that have one.

import { grouped } from "../hall.js";

const IN_LINE_M = 0.25; // places that are this close across an axis are in one line along it
const WIDEST_CELL_M = 1.2;
const LONGEST_GAP = 3; // a longer empty stretch, as a mistyped place makes, is drawn this long
const LONGEST_ROW = 60;
const LABEL_PX = 6.5; // for each character
const LONGEST_LABEL = 12;
const SHAPE = 1.8; // a cell's width to its height, for the best use of the room

export const byName = new Intl.Collator("en", { numeric: true }).compare;

// `room` is the plan's width and height in pixels. A row wraps before its cells get narrower than `leastPx`.
export function layOut(racks, units, room, leastPx) {
  // Of two things in one place, the second goes into the rows, where it is not hidden.
  const taken = new Set();
  const placed = [...units, ...racks].filter(({ at_m }) => at_m && !taken.has(`${at_m}`) && taken.add(`${at_m}`));
  const [xs, ys] = [0, 1].map((axis) => alongAxis(placed, axis));
  const [columns, rows] = [xs, ys].map((values) => values.reduce((most, value) => Math.max(most, value + 1), 0));
  const cells = placed.map((thing, index) => ({ thing, x: xs[index], y: rows - 1 - ys[index] }));

  const done = new Set(placed);
  const [otherRacks, otherUnits] = [racks, units].map((things) => things.filter((thing) => !done.has(thing)));
  if (!otherRacks.length && !otherUnits.length) return { cells, labels: [], columns, rows };
  const rest = inRows(otherRacks, otherUnits, room, leastPx, columns);
  const below = (each) => ({ ...each, y: each.y + (rows && rows + 1) });
  return {
    cells: [...cells, ...rest.cells.map(below)],
    labels: [...(rows ? [{ text: "Not placed", x: 0, y: rows, span: rest.columns }] : []), ...rest.labels.map(below)],
    columns: Math.max(columns, rest.columns),
    rows: below({ y: rest.rows }).y,
  };
}

const ascending = (values) => [...new Set(values)].sort((a, b) => a - b);

// A cell is as long as the usual distance between neighbours, so that a row's racks touch.
function alongAxis(things, axis) {
  const lines = grouped(things, ({ at_m }) => Math.round(at_m[1 - axis] / IN_LINE_M));
  const gaps = [...lines.values()].flatMap((line) => {
    const places = ascending(line.map(({ at_m }) => at_m[axis]));
    return places.slice(1).map((place, index) => place - places[index]);
  });
  const usual = gaps.filter((gap) => gap > IN_LINE_M).sort((a, b) => a - b);
  const cellM = Math.min(usual[Math.floor(usual.length / 20)] ?? Infinity, WIDEST_CELL_M);
  const inCells = new Map();
  ascending(things.map(({ at_m }) => at_m[axis])).forEach((place, index, places) => {
    const before = places[index - 1];
    inCells.set(place, index ? inCells.get(before) + Math.min((place - before) / cellM, LONGEST_GAP) : 0);
  });
  return things.map(({ at_m }) => inCells.get(at_m[axis]));
}

function chunks(things, length) {
  return Array.from({ length: Math.ceil(things.length / length) }, (_, n) =>
    things.slice(n * length, (n + 1) * length),
  );
}

// Many short rows stand in blocks, side by side. The units come first, across the whole width.
function inRows(racks, units, { width, height }, leastPx, leastColumns) {
  // The site lists racks without sensors apart, so only their names tell where they stand among the others.
  const ordered = racks.some((rack) => !rack.inlets.length) ? racks.toSorted((a, b) => byName(a.name, b.name)) : racks;
  const rows = [...grouped(ordered, (rack) => rack.row)];
  const letters = Math.min(Math.max(0, ...rows.map(([name]) => name?.length ?? 0)), LONGEST_LABEL);
  const labelPx = letters && 6 + LABEL_PX * letters;
  const most = Math.min(Math.max(Math.floor((width - labelPx) / leastPx), 1), LONGEST_ROW);
  const square = Math.max(Math.ceil(Math.sqrt(racks.length + units.length)), leastColumns, 10);
  const lines = rows.flatMap(([name, row]) =>
    chunks(row, Math.floor(name == null ? Math.min(most, square) : most)).map((line, n) => ({
      name: !n && name,
      line,
    })),
  );
  const longest = Math.max(Math.min(units.length, most, 4), ...lines.map(({ line }) => line.length));

  const cellPx = (blocks) => Math.max((width / blocks - labelPx) / (longest + (blocks > 1)), 1);
  const fit = (blocks) => Math.min(cellPx(blocks), (SHAPE * height) / Math.ceil(lines.length / blocks));
  let blocks = 1;
  while (fit(blocks + 1) > fit(blocks) && cellPx(blocks + 1) >= leastPx) blocks++;
  const label = Math.min(labelPx / cellPx(blocks), longest);
  const block = label + longest + 1;
  const deep = Math.ceil(lines.length / blocks);

  const unitLines = chunks(units, Math.floor(blocks * block - 1 - label + 1e-6));
  const top = unitLines.length && unitLines.length + 0.3;
  const cells = unitLines.flatMap((line, y) => line.map((thing, n) => ({ thing, x: label + n, y })));
  const labels = [];
  lines.forEach(({ name, line }, index) => {
    const [x, y] = [Math.floor(index / deep) * block, top + (index % deep)];
    if (name) labels.push({ text: name, x, y, span: label, isRow: true });
    cells.push(...line.map((thing, n) => ({ thing, x: x + label + n, y })));
  });
  return { cells, labels, columns: blocks * block - 1, rows: top + deep };
}
