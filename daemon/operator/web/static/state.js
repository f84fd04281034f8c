// What the daemon last said, and what the operator is looking at.

export const state = {
  site: null,
  tariff: null,
  unit_sensors: {},
  live: null,
  racks: [], // the site's, each with its readings
  influence: null, // {rack: {unit: share}}, from a policy that learns it
  day: [], // the last 24 hours' trend
  trend: [],
  entries: [],
  historyError: null,
  lostSince: null,

  scale: localStorage.getItem("scale") ?? "C",
  lens: "headroom",
  rack: null, // the chosen one's index
  allUnits: false,
  allAlarms: false,
  unfolded: null, // the code whose alarms are each shown
  hours: 24,
  cursor: null, // how far across the charts the pointer is, from 0 to 1
  trail: "writes",
  before: null, // the id below which the audit trail is shown
};
