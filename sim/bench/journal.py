"""Finished runs, a JSON line each, so that a long benchmark can be taken up again."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from coolward.plugins import CoolwardError
from coolward.sim.bench.case import Case, Result

_HEADER = json.dumps({"format": "coolward bench", "version": 1})


def _completed(result: Result) -> Result:
    """A run with no `total_kwh` was in a room with no server fans, and with sensors on every rack."""
    return {
        "server_fan_kwh": 0.0,
        "total_kwh": round(result["cooling_kwh"] + result["it_kwh"], 3),
        "sensed_minutes_over_redline": result["minutes_over_redline"],
        "unsensed_minutes_over_redline": None,
    } | result


class Journal:
    """With no path, it keeps nothing on disk."""

    def __init__(self, path: Path | None) -> None:
        self.results: dict[Case, Result] = {}
        self._path = path
        if path is None:
            return
        header, *lines = (path.read_text("utf-8", "replace") if path.exists() else "").splitlines() or [""]
        if not header and not lines:
            path.write_text(_HEADER, "utf-8")
        elif header != _HEADER:
            raise CoolwardError(f"{path} is not a file that this version of `bench --resume` wrote. Name a new one.")
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):  # a line that a kill cut short is run again
                entry = json.loads(line)
                self.results[Case(**entry["case"])] = _completed(entry["result"])

    def add(self, case: Case, result: Result) -> None:
        self.results[case] = result
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({"case": asdict(case), "result": result}, default=str))
