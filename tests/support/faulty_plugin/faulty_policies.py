"""Policies that push the guard, or fail in each way that a plugin can."""

import ctypes
import itertools
import os
import time
from pathlib import Path

import numpy as np

from coolward.plugins import CoolwardError, Setpoints, hookimpl


class Reckless:
    def __init__(self, context):
        self.options = context.options

    def propose(self, snapshot):
        print("a plugin may print")
        units = len(snapshot.supply_c)
        snapshot.inlet_c[:] = 0
        return Setpoints(
            np.full(units, self.options.get("supply_c", 99)), np.full(units, self.options.get("fan_pct", 0))
        )


class Leanest(Reckless):
    """It asks for the least cooling from every lever."""

    def propose(self, snapshot):
        none = np.zeros(len(snapshot.supply_c))
        return Setpoints(none + 99, none, others={"run": none, "water": np.array([99.0])})


class Fails(Reckless):
    def propose(self, snapshot):
        if path := self.options.get("pid_file"):
            Path(path).write_text(str(os.getpid()))
        return {
            "raises": lambda: 1 / 0,
            "returns-text": lambda: "warmer",
            "returns-nan": lambda: Setpoints(snapshot.supply_c * np.nan),
            "returns-too-few": lambda: Setpoints(snapshot.supply_c[:1]),
            "hangs": lambda: time.sleep(3600),
            "spins": lambda: sum(itertools.repeat(0)),  # in C, holding the interpreter's lock
            "crashes": lambda: ctypes.string_at(0),
            "exits": lambda: os._exit(3),
        }[self.options["how"]]()


class Refuses:
    def __init__(self, context):
        raise CoolwardError("it does not fit this site.")


class Breaks:
    def __init__(self, context):
        raise RuntimeError("a bug in the constructor")


@hookimpl
def coolward_policies():
    return {"reckless": Reckless, "leanest": Leanest, "fails": Fails, "refuses": Refuses, "breaks": Breaks}
