"""What a dry run prints at its end."""

from typing import Any

import numpy as np

from coolward.plugins.plant import Steady
from coolward.sim.simulation.run import Run
from coolward.sim.simulation.score import objective_kwh

_SUMMARY = """\
Simulated {hours:g} h of {policy} in: {room}. Load: {workload}.{played}
  cooling energy  {cooling_kwh:,.1f} kWh for {it_kwh:,.1f} kWh of IT load{saving}
  total energy    {total_kwh:,.1f} kWh{server_fans}
  mean setting    supply {mean_supply_c:.1f} °C, fans {mean_fan_pct:.0f} %
  hottest inlet   {max_inlet_c:.1f} °C; {minutes_over_redline:g} minutes over the redline of {redlines} °C{unsensed}
  guard           interventions {guard_interventions:,}, writes {writes:,}"""


def summary(result: dict[str, Any], run: Run, of_site: bool) -> str:
    scenario = "" if result["scenario"] == "none" else f" Scenario: {result['scenario']}."
    redlines = "/".join(f"{redline_c:g}" for redline_c in np.unique(run.simulation.site.redline_c))
    fans_kwh, unsensed_min = result["server_fan_kwh"], result["unsensed_minutes_over_redline"]
    server_fans = f", of which warm air added {fans_kwh:,.1f} kWh to the servers' fans" if fans_kwh else ""
    unsensed = "" if unsensed_min is None else f", {unsensed_min:g} of them at racks with no sensor"
    text = _SUMMARY.format(
        **result,
        saving="" if of_site else _saving(result, run),
        redlines=redlines,
        server_fans=server_fans,
        unsensed=unsensed,
        played=scenario,
    )
    if (least_pa := result["min_pressure_pa"]) is not None:
        text += f"\n  floor pressure  {least_pa:.1f} Pa at the least"
    if (loss_c := result["max_inlet_after_loss_c"]) is not None:
        starts = f"the most starts of a unit in a day {result['most_starts_a_day']}"
        text += f"\n  staging         {starts}; the hottest inlet after losing a running unit {loss_c:.1f} °C"
    if of_site:
        text += "\n  The load and the airflow are invented, so this run says nothing of the site's saving."
    return f"{text}\n  {result['failure']}" if result["failure"] else text


def _saving(result: dict[str, Any], run: Run) -> str:
    """Cooling power is close to linear in the load, so one steady state at the mean load prices the fallback."""
    simulation = run.simulation
    if result["scenario"] != "none" or not result["cooling_kwh"] or not isinstance(simulation.plant, Steady):
        return ""
    if simulation.state.outdoor_c is not None:  # it would be priced in the last moment's weather
        return ""
    state = simulation.steady(*simulation.fallbacks, run.score.mean_rack_kw)
    saving_pct = round(100 * (1 - objective_kwh(result) / (state.objective_kw * result["hours"])))
    if not saving_pct:
        return ""
    return f", about {abs(saving_pct)} % {'more' if saving_pct < 0 else 'less'} than at the fallback setpoints"
