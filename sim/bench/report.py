"""The benchmark as one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coolward.sim.bench.case import Result
from coolward.sim.bench.results import LEGEND, failures, groups, rows, verdicts
from coolward.sim.simulation.score import objective_kwh

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
}
_REFERENCES = {"fixed": "#9aa3ad", "oracle": "#1c2733"}
_LABEL_LENGTH = 32
_COOLEST_K = 8  # under the redline: where the heat map's scale ends

Runs = dict[str, list[Result]]


def write_report(results: Sequence[Result], path: Path) -> None:
    with matplotlib.rc_context(_STYLE):
        sections = [(title, rows(runs), _charts(runs)) for title, runs in groups(results)]
    template = Path(__file__).with_name("report.html.j2").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        sections=sections, notes=[LEGEND, *failures(results), *verdicts(results)], run=results[0]
    )
    path.write_text(page, "utf-8")


def _charts(runs: Runs) -> str:
    bars_in = 0.8 + 0.24 * len(runs)
    figure = Figure((11, bars_in + 3.8), layout="constrained")
    top, bottom = np.ravel(figure.subfigures(2, 1, squeeze=False, height_ratios=[bars_in, 3.8]))
    energy, racks = top.subplots(1, 2, sharey=True)
    colours = {policy: _REFERENCES.get(policy, f"C{index}") for index, policy in enumerate(runs)}
    _energy(energy, runs, colours)
    _racks(racks, runs)
    _day(bottom.subplots(1, 2), runs, colours)
    bottom.legend(loc="outside lower center", ncols=min(len(runs) + 1, 6), frameon=False)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return base64.b64encode(svg.getvalue()).decode()


def _label(policy: str) -> str:
    return policy if len(policy) <= _LABEL_LENGTH else f"{policy[:12]}…{policy[13 - _LABEL_LENGTH :]}"


def _energy(axes: Axes, runs: Runs, colours: dict[str, str]) -> None:
    kwh = np.array([[objective_kwh(run) for run in seeds] for seeds in runs.values()])
    places = np.arange(len(runs))
    axes.barh(places, kwh.mean(axis=1), color=list(colours.values()), tick_label=[_label(policy) for policy in runs])
    axes.plot(kwh, places, "o", markersize=4, markerfacecolor="white", markeredgecolor="black")
    axes.set(title="Cooling and server fans, with a dot for each seed", xlabel="kWh")


def _racks(axes: Axes, runs: Runs) -> None:
    details = [seeds[0]["detail"] for seeds in runs.values()]
    over_k = np.array([np.subtract(detail["hottest_rack_c"], detail["redline_c"]) for detail in details])
    extent = (0.5, over_k.shape[1] + 0.5, len(runs) - 0.5, -0.5)
    colours = matplotlib.colormaps["YlGnBu_r"].with_extremes(over="#d1242f")
    image = axes.imshow(over_k, colours, vmin=-_COOLEST_K, vmax=0, aspect="auto", extent=extent)
    axes.figure.colorbar(image, ax=axes, extend="both", label="K from the redline")
    axes.locator_params(axis="x", integer=True)
    axes.set(title="Each rack's hottest inlet, first seed", xlabel="rack")


def _day(panels: Sequence[Axes], runs: Runs, colours: dict[str, str]) -> None:
    """`fixed` is left out where it would only flatten the others."""
    details = {policy: seeds[0]["detail"] for policy, seeds in runs.items() if policy != "fixed" or len(runs) == 1}
    first = next(iter(details.values()))
    for axes, key, title in zip(panels, ("supply_c", "fan_pct"), ("Mean supply, °C", "Mean fan speed, %"), strict=True):
        named = key == "supply_c"
        load = axes.twinx()
        load.fill_between(first["hour"], first["it_kw"], color="#e9edf2", label="IT load" if named else None)
        load.set(ylabel="IT load, kW", ylim=(0.95 * min(first["it_kw"]), 1.05 * max(first["it_kw"]) + 1))
        for policy, detail in details.items():
            label = _label(policy) if named else None
            axes.plot(detail["hour"], detail[key], color=colours[policy], linewidth=1.2, label=label)
        axes.set(title=f"{title}, against load, first seed", xlabel="hour", zorder=1, facecolor="none")
        axes.margins(x=0)
