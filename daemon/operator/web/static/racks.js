// Lists of racks: beside the plan, those with the least headroom and those that are not read.

import { byId, chip, h, opener, show } from "./dom.js";
import { count, degrees, difference, listed, number } from "./format.js";
import { headroomColour, swatch } from "./plan/cells.js";
import { state } from "./state.js";

const LISTED = 8;
const UNREAD_LISTED = 3;

export function rackLine(rack) {
  const colour = rack.headroom == null ? "var(--muted)" : headroomColour(rack.headroom);
  return h(
    "li",
    opener(
      rack,
      swatch(colour),
      h("span.name", rack.name),
      rack.doubt && chip(["muted", "no sensor"].includes(rack.doubt) ? "plain" : "warning", rack.doubt),
      rack.headroom != null && [
        !rack.doubt && h("span.muted", degrees(rack.hottest)),
        h("b", difference(rack.headroom)),
      ],
    ),
  );
}

export const andMore = (all, shown) => all > shown && h("p.muted", `and ${number(all - shown, 0)} more`);

export function showRanking() {
  const watched = state.racks.filter(({ inlets, doubt }) => inlets.length && doubt !== "muted");
  const measured = watched.filter(({ headroom }) => headroom != null).sort((a, b) => a.headroom - b.headroom);
  const unread = watched.filter(({ headroom }) => headroom == null);
  show(
    byId("ranking"),
    h("h3", "Least headroom"),
    h("ul.lines", measured.length ? measured.slice(0, LISTED).map(rackLine) : h("li.muted", "No rack is read.")),
    unread.length > 0 && [
      h("h3", `${count(unread.length, "rack")} unread`),
      h("ul.lines", unread.slice(0, UNREAD_LISTED).map(rackLine)),
      andMore(unread.length, UNREAD_LISTED),
    ],
    policyNotes().map((note) => h("p.muted", note)),
  );
}

function policyNotes() {
  const { binding_racks: binding, reserve_racks: reserve, unsure_racks: unsure } = state.live.status.details;
  return [
    listed(binding) && `Limiting the saving: ${listed(binding)}`,
    listed(reserve) && `Kept cooler in case a unit stops: ${listed(reserve)}`,
    unsure > 0 && `Kept cooler while the policy is unsure: ${count(unsure, "rack")}`,
  ].filter(Boolean);
}
