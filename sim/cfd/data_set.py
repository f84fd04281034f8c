"""A data set that grows a case at a time, and knows which cases it has."""

import io
from pathlib import Path

import numpy as np

from coolward.plugins import Array, CoolwardError, PlantLayout, PlantState
from coolward.sim.cfd.solver import Solution
from coolward.sim.models.dataset import read_samples
from coolward.sim.sampling import Case, write_results


class DataSet:
    def __init__(self, path: Path, layout: PlantLayout) -> None:
        self._path, self._layout = path, layout
        units, racks = np.zeros(layout.cracs), np.zeros(len(layout.peak_kw))
        blank = Solution(np.zeros((len(racks), layout.inlets_per_rack)), units, 0, 0)
        header = self._text(Case("", units, units, racks, None), blank, header=True).splitlines(keepends=True)[0]
        self._held: set[tuple[float, ...]] = set()
        if self._open(header.encode()):
            held = read_samples(path).conditions
            assert held.fan_pct is not None and held.rack_kw is not None
            self._held = set(map(_key, held.supply_c, held.fan_pct, held.rack_kw))

    def __contains__(self, case: Case) -> bool:
        return _key(case.supply_c, case.fan_pct, case.rack_kw) in self._held

    def append(self, case: Case, solution: Solution) -> None:
        with self._path.open("a", encoding="utf-8", newline="") as file:
            file.write(self._text(case, solution, header=False))

    def _open(self, header: bytes) -> bool:
        """Leaves the file with its header and whole lines. Returns whether it holds any case."""
        with self._path.open("a+b") as file:
            file.seek(0)
            first, *rows = file.readlines() or [b""]
            if first and first.strip() != header.strip():
                raise CoolwardError(f"{self._path} has other columns than this room's data set. Name a new file.")
            last = rows[-1] if rows else first
            if rows and not last.endswith(b"\n") and last.count(b",") < header.count(b","):
                file.truncate(file.tell() - len(rows.pop()))  # a run died as it wrote this
            elif not last.endswith(b"\n"):
                file.write(b"\n" if first else header)
        return any(row.strip() for row in rows)

    def _text(self, case: Case, solution: Solution, header: bool) -> str:
        text = io.StringIO()
        state = PlantState(solution.inlet_c, case.supply_c, solution.return_c, cooling_kw=np.nan)
        error, wobble_k = round(solution.energy_balance_error, 5), round(solution.wobble_k, 4)
        write_results(self._layout, [(case, state)], text, header, energy_balance_error=[error], wobble_k=[wobble_k])
        return text.getvalue()


def _key(*inputs: Array) -> tuple[float, ...]:
    return tuple(np.concatenate(inputs).round(2).tolist())
