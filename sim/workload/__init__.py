"""The racks' load over time: a PlanetLab day, a table of utilisation or power, or a synthetic day."""

from pathlib import Path

from coolward.plugins import CoolwardError, PlantLayout
from coolward.plugins.loader import choices
from coolward.sim.workload.planetlab import is_planetlab, read_planetlab
from coolward.sim.workload.synthetic import SYNTHETIC
from coolward.sim.workload.trace import DAY_S, Trace, Workload

__all__ = ["DAY_S", "Trace", "Workload", "open_trace", "open_workload"]


def open_trace(source: str | Path | None) -> Trace:
    """`source` is a path, the name of a synthetic day, or None for the default one."""
    name = str(source or "synthetic")
    if name in SYNTHETIC:
        return SYNTHETIC[name]
    path = Path(name).expanduser()
    if not path.exists():
        raise CoolwardError(
            f"The workload {path} does not exist. Give a PlanetLab day (a folder or an archive), a CSV of utilisation "
            f"or power, or a synthetic day. {choices(name, SYNTHETIC)}"
        )
    if is_planetlab(path):
        return read_planetlab(path)
    from coolward.sim.workload.table import read_load_table

    return read_load_table(path)


def open_workload(source: str | Path | None, layout: PlantLayout, seed: int) -> Workload:
    return open_trace(source).deal(layout, seed)
