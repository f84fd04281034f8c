-- `at` is seconds since 1970 on the wall clock, which can step: rows are in order by `id`.
-- `recorded_s` is the clock table's value when the row was stored. Rows expire by it alone.
-- An upgrade adds the columns that a file lacks, and then runs this script for its missing tables and indexes.

CREATE TABLE IF NOT EXISTS clock (id INTEGER PRIMARY KEY CHECK (id = 1), recorded_s REAL NOT NULL);
INSERT OR IGNORE INTO clock VALUES (1, 0);

-- The units and racks that the arrays of a row follow, and the name of each value in `points`, by table.
-- Both are JSON. A changed site or catalogue is a new row. Rows from version 1 have no names.
CREATE TABLE IF NOT EXISTS layouts (id INTEGER PRIMARY KEY, site TEXT NOT NULL, names TEXT);

CREATE TABLE IF NOT EXISTS readings (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, seconds REAL, mode TEXT,
    it_kw REAL, cooling_kw REAL, fallback_kw REAL, supply_c REAL, fan_pct REAL, mean_inlet_c REAL, max_inlet_c REAL,
    layout INTEGER, points BLOB, headroom_k REAL
);
CREATE INDEX IF NOT EXISTS readings_at ON readings (at);

CREATE TABLE IF NOT EXISTS periods (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, seconds REAL, run INTEGER, time_s REAL,
    mode TEXT, policy TEXT, arm TEXT, block INTEGER, it_metered INTEGER, cooling_metered INTEGER,
    it_kw REAL, cooling_kw REAL, fallback_kw REAL, supply_c REAL, fan_pct REAL, mean_inlet_c REAL,
    excess_k REAL, shortfall_k REAL, max_inlet_c REAL, over_s REAL, blind_s REAL, headroom_k REAL,
    saving_margin_kw REAL,
    UNIQUE (at, time_s)
);

-- `humidity` is NULL where no inlet's humidity was read, and in rows from version 1.
CREATE TABLE IF NOT EXISTS rack_periods (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, seconds REAL, time_s REAL,
    layout INTEGER, racks BLOB, humidity BLOB,
    UNIQUE (at, time_s)
);

-- Each rack's and unit's points over six polls, and over an hour: see series.py.
CREATE TABLE IF NOT EXISTS series_fine (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, seconds REAL, time_s REAL,
    layout INTEGER, series BLOB,
    UNIQUE (at, time_s)
);
CREATE TABLE IF NOT EXISTS series_hours (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, seconds REAL, time_s REAL,
    layout INTEGER, series BLOB,
    UNIQUE (at, time_s)
);

-- A stretch in which any rack of a tenant was hot, outside its humidity limits or unread.
-- `rack` was furthest beyond its limit, by `beyond`, when it read `worst`.
CREATE TABLE IF NOT EXISTS excursions (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, seconds REAL, time_s REAL,
    tenant TEXT, breach TEXT, rack TEXT, worst REAL, beyond REAL,
    UNIQUE (at, time_s, tenant, breach)
);

CREATE TABLE IF NOT EXISTS proposals (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL,
    policy TEXT, reason TEXT, decision_ms REAL, early INTEGER, layout INTEGER, points BLOB
);

CREATE TABLE IF NOT EXISTS interventions (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL,
    crac TEXT, kind TEXT, proposed REAL, allowed REAL, reason TEXT
);

-- `outcome` stays 'unknown' if the daemon died between recording a write and hearing how it went.
CREATE TABLE IF NOT EXISTS writes (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, write_id TEXT,
    crac TEXT, kind TEXT, old REAL, new REAL, reason TEXT,
    outcome TEXT NOT NULL DEFAULT 'unknown', read_back REAL, error TEXT
);

CREATE TABLE IF NOT EXISTS alarms (
    id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL,
    active INTEGER, code TEXT, subject TEXT, severity TEXT, happened TEXT, did TEXT, to_do TEXT
);

CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY, recorded_s INTEGER, at REAL NOT NULL, who TEXT, what TEXT);

-- For the timeline.
CREATE INDEX IF NOT EXISTS proposals_at ON proposals (at);
CREATE INDEX IF NOT EXISTS interventions_at ON interventions (at);
CREATE INDEX IF NOT EXISTS interventions_crac ON interventions (crac, at);
CREATE INDEX IF NOT EXISTS writes_at ON writes (at);
CREATE INDEX IF NOT EXISTS writes_crac ON writes (crac, at);
CREATE INDEX IF NOT EXISTS alarms_at ON alarms (at);
CREATE INDEX IF NOT EXISTS changes_at ON changes (at);
