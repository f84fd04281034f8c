// What the daemon last said, and what the operator is looking at.

export const state = {
  site: null,
  tariff: null,
  time_zone: "UTC",
  filed_options: {},
  live: null,
  racks: [], // the site's, with or without sensors, each with its readings
  units: [], // each with its status and its alarms
  cracs: [], // those of them that stand on the floor
  alarms: [], // the worst first
  learned: {}, // the policy's large details: `influence` and `guessed_racks`
  energy: null,
  lostSince: null,
  locked: false, // reading needs a token that the page does not have

  scale: localStorage.getItem("scale") ?? "C",
  lens: "headroom",
  opened: null, // {kind, name}, of the rack or unit whose details are shown
  allUnits: false,
  allAlarms: false,
  unfolded: null, // the code whose alarms are each shown
};

export function look(choices) {
  Object.assign(state, choices);
  dispatchEvent(new Event("look"));
}
