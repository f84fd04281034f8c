"""Why the guard wrote what it did, in the operator's words."""

from enum import StrEnum


class Reason(StrEnum):
    POLICY = "the policy asked"
    HAND_BACK = "release"
    RELINQUISH = "release: relinquished"
    # A move that is only put off.
    WAITING = "waiting for the last step to settle"
    UNRECORDED = "the record of held units is not on disk yet"
    # The guard's own cooling.
    HOT = "an inlet is at its redline"
    EMERGENCY = "emergency"
    BLIND = "too many racks are unread"
    DOUBT = "an inlet that is not read may be at its redline"
    RESET = "the unit came back with other setpoints"
    UNIT_SILENT = "a unit is not known to be running"
    UNIT_STOPPED = "a unit has stopped"
    UNIT_FAILING = "a unit is not following its setpoint"
    # Limits.
    RANGE = "the unit's range"
    OUT_OF_RANGE = "the setpoint is more than a step outside its range"
    DEW_POINT = "supply stays above the dew point"
    RIVAL = "more would make a unit on return control cool less"
    HUMIDITY_BAND = "the dew-point limits"
    HOT_AIR = "the unit's air is hotter than the redline"
    MISSING = "a reading is missing"
    MIN_RUNNING = "too few units would be left running"
    ONE_AT_A_TIME = "another unit has only just started or stopped"
    GROUP_ON_HOLD = "its group is on hold"
    STARTS = "the unit has had its starts for the day"
    WATER_NEEDED = "a unit needs the water as cold as it is"
    LEAK = "a leak alarm is on"
    STEP = "one step a control interval"
    HEADROOM = "the headroom under the redline"
    MODEL = "the model predicts a hot inlet"
    BUDGET = "the day's writes are used up"
