"""`coolward run --driver sim`: the daemon in control of a simulated room. No device and no site's state is touched."""

import asyncio
import json
import math
import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from coolward.daemon.choice import parse_choice
from coolward.daemon.events import Event, Observer, Polled
from coolward.daemon.installation import DEFAULT_POLICY, Installation, PolicyChoice
from coolward.daemon.logs import AlarmLog
from coolward.daemon.wiring import Signal
from coolward.plugins import CoolwardError, Kind, Plant, Site
from coolward.plugins.plant import Steady
from coolward.sim.rooms import open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.models import model_for
from coolward.sim.simulation.run import MOST_HOURS, Run
from coolward.sim.workload import open_trace

_WATCHING_SPEED = 600  # a day in under three minutes


def dry_run(args: Namespace) -> int:
    with redirect_stdout(sys.stderr):  # a plugin's prints must not spoil the JSON
        run, result = _simulate(args)
        text = json.dumps(result) if args.json else _summary(result, run)
    print(text)
    return 0


def _simulate(args: Namespace) -> tuple[Run, dict[str, Any]]:
    hours, seed = 24 if args.hours is None else args.hours, args.seed or 0
    if hours > MOST_HOURS:
        raise CoolwardError(f"A dry run lasts at most a year. Give --hours up to {MOST_HOURS}.")
    # Who names a length, or wants JSON, is waiting for the result. Anyone else wants to watch.
    speed = args.speed or (math.inf if args.json or args.hours else _WATCHING_SPEED)
    real = _load_site(args) if args.site else None
    room, build = _room(args, real, seed)
    plant = build()
    site = _mirrored(real.site, plant, room) if real else site_of(plant.layout, room)
    policy = _policy(args.policy, real)
    run = Run(
        plant, site, open_trace(args.workload), seed, hours * 3600, scenario=args.scenario, without=_lacking(real)
    )
    with tempfile.TemporaryDirectory(prefix="coolward-") as scratch:
        fitted = Path(scratch, "room.model")
        model = args.model or model_for(policy.name, room, site, build, fitted, args.registry)
        installation = run.installation(policy, model)
        if real:
            installation = replace(installation, operator=real.operator.model_copy(update={"trial": None}))
        asyncio.run(_play(run, installation, speed))

    setting = {
        "room": room,
        "workload": run.simulation.workload.name,
        "seed": seed,
        "scenario": args.scenario or "none",
    }
    return run, run.score.summary(policy.name) | setting | {"simulated": True}


def _load_site(args: Namespace) -> Installation:
    from coolward.daemon.site_file.load import load_site

    return load_site(args.site, args.registry)


def _room(args: Namespace, real: Installation | None, seed: int) -> tuple[str, Callable[[], Plant]]:
    if real and not args.room:
        from coolward.sim.hall.mirror import mirror

        return f"a hall like {real.site.name}", partial(mirror, real.site, seed)
    room = args.room or "paper"
    return room, partial(open_room, room, seed, args.registry)


def _mirrored(site: Site, plant: Plant, room: str) -> Site:
    layout = plant.layout
    fits = (len(site.cracs), len(site.racks)) == (layout.cracs, len(layout.idle_kw))
    if (
        not fits
        or site.has_inlet.shape[1] > layout.inlets_per_rack
        or set(np.flatnonzero(site.on_return)) != set(layout.on_return)
    ):
        raise CoolwardError(f"The room {room} has other units or racks than {site.name}. Leave out --room or -c.")
    return site


def _policy(typed: str | None, real: Installation | None) -> PolicyChoice:
    usual = real.policy if real else PolicyChoice(DEFAULT_POLICY, {})
    return usual.overridden(*parse_choice(typed)) if typed else usual


def _lacking(real: Installation | None) -> set[Signal]:
    """The mirror of a site has only the kinds of sensor that the site has."""
    return set(Signal) - {each.signal for each in real.wiring.inputs} if real else set()


async def _play(run: Run, installation: Installation, speed: float) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, run.stop)
    shape = "{l_bar}{bar}| {n:.1f} of {total:g} h{postfix}"
    with tqdm(
        total=run.seconds / 3600, desc=installation.policy.name, bar_format=shape, disable=None, leave=False
    ) as bar:
        observers = [AlarmLog()] if bar.disable else [AlarmLog(), _Progress(run, bar)]
        await run.play(installation, observers, speed=speed, isolated=True, serve=math.isfinite(speed))


class _Progress(Observer):
    def __init__(self, run: Run, bar: "tqdm[Any]") -> None:
        self._simulation, self._bar = run.simulation, bar

    def notice(self, event: Event) -> None:
        if not isinstance(event, Polled) or not self._bar.update(self._simulation.time_s / 3600 - self._bar.n):
            return
        state, fan_pct = self._simulation.state, self._simulation.setpoints[Kind.FAN]
        setting = f"supply {state.supply_c.mean():.1f} °C, fans {fan_pct.mean():.0f} %"
        self._bar.set_postfix_str(f"{setting}, hottest inlet {state.inlet_c.max():.1f} °C")


def _summary(result: dict[str, Any], run: Run) -> str:
    site = run.simulation.site
    redlines = sorted({f"{redline_c:g}" for redline_c in site.redline_c})
    lines = [
        "Simulated {hours:.3g} h of {policy} in: {room}. Load: {workload}."
        + " Scenario: {scenario}." * (result["scenario"] != "none"),
        "  cooling energy  {cooling_kwh:,.1f} kWh for {it_kwh:,.1f} kWh of IT load" + _saving(result, run),
        "  mean setting    supply {mean_supply_c:.1f} °C, fans {mean_fan_pct:.0f} %",
        "  hottest inlet   {max_inlet_c:.1f} °C; {minutes_over_redline:g} minutes over the redline of "
        + "/".join(redlines)
        + " °C",
        "  guard           {guard_interventions:,} interventions, {writes:,} writes",
    ]
    if result["failure"]:
        lines.append("  {failure}")
    return "\n".join(lines).format(**result)


def _saving(result: dict[str, Any], run: Run) -> str:
    """Cooling power is close to linear in the load, so one steady state at the mean load prices the fallback."""
    simulation = run.simulation
    if result["scenario"] != "none" or not result["cooling_kwh"] or not isinstance(simulation.plant, Steady):
        return ""
    state = simulation.steady(*simulation.fallbacks, run.score.mean_rack_kw)
    saving_pct = round(100 * (1 - result["cooling_kwh"] / (np.sum(state.cooling_kw) * result["hours"])))
    return (
        f", about {abs(saving_pct)} % {'more' if saving_pct < 0 else 'less'} than at the fallback setpoints"
        if saving_pct
        else ""
    )
