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
import structlog
from tqdm import tqdm

from coolward.daemon.config.choice import parse_choice
from coolward.daemon.config.installation import DEFAULT_POLICY, Installation, PolicyChoice
from coolward.daemon.events import Event, Observer, Polled
from coolward.daemon.operator.logs import AlarmLog
from coolward.plugins import CoolwardError, Kind, Limits, Plant, PlantLayout, Site
from coolward.plugins.catalogue import POINTS, Point
from coolward.plugins.model_file import check_fits, load_model
from coolward.sim.dry_run_summary import summary
from coolward.sim.rooms import for_policy, open_room
from coolward.sim.simulation import site_of
from coolward.sim.simulation.models import model_for
from coolward.sim.simulation.run import MOST_HOURS, Run
from coolward.sim.workload import open_trace

_WATCHING_SPEED = 600  # a day in under three minutes
_SHORTEST_INTERVAL_S = 1
log = structlog.get_logger()


def dry_run(args: Namespace) -> int:
    with redirect_stdout(sys.stderr):  # a plugin's prints must not spoil the JSON
        run, result = _simulate(args)
        text = json.dumps(result) if args.json else summary(result, run, of_site=bool(args.site))
    print(text)
    return 0


def _simulate(args: Namespace) -> tuple[Run, dict[str, Any]]:
    hours, seed = 24 if args.hours is None else args.hours, args.seed or 0
    # Who names a length, or wants JSON, is waiting for the result. Anyone else wants to watch.
    speed = args.speed or (math.inf if args.json or args.hours else _WATCHING_SPEED)
    if hours > MOST_HOURS and speed == math.inf:
        raise CoolwardError(f"At full speed, a dry run lasts at most a year. Give --hours up to {MOST_HOURS}.")
    real = _load_site(args) if args.site else None
    room, build = _room(args, real, seed)
    policy, trace = _policy(args.policy, real), open_trace(args.workload)
    plant = build() if real else for_policy(build(), policy.name, args.registry)
    site = real.site if real else site_of(plant.layout, room)
    if real and not _fits(site, plant.layout):
        raise CoolwardError(
            f"The room {room} has other units, racks or setpoints than {site.name}. Leave out --room or -c."
        )
    run = Run(plant, site, trace, seed, hours * 3600, scenario=args.scenario, without=_lacking(real))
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
    """Its model must be one that the daemon would start with. It knows the real hall, so the run does not use it."""
    from coolward.daemon.config.site_file.load import load_site

    real = load_site(args.site, args.registry)
    if real.model:
        check_fits(load_model(real.model, args.registry), real.site)
    return replace(real, site=_at_a_halls_pace(real.site))


def _at_a_halls_pace(site: Site) -> Site:
    """A test rig's timing would take hours to simulate, and would outrun a room that lags by minutes."""
    if min(site.poll_interval_s, site.control_interval_s) >= _SHORTEST_INTERVAL_S:
        return site
    log.info("Intervals under a second are for test rigs. The dry run takes the default intervals and time limits.")
    times_s = Limits().model_dump(include={"hot_for_s", "stale_after_s", "settle_s"})
    limits = site.limits.model_copy(update=times_s)
    kept = {field: getattr(site, field) for field in Site.model_fields if not field.endswith("_interval_s")}
    return Site(**kept | {"limits": limits})


def _room(args: Namespace, real: Installation | None, seed: int) -> tuple[str, Callable[[], Plant]]:
    if real and not args.room:
        from coolward.sim.hall.mirror import mirror

        return f"a hall like {real.site.name}", partial(mirror, real.site, seed)
    room = args.room or "paper"
    return room, partial(open_room, room, seed, args.registry)


def _fits(site: Site, layout: PlantLayout) -> bool:
    loops = [bool(group.pressure) for group in site.groups]
    return (
        (len(site.cracs), len(site.racks)) == (layout.cracs, len(layout.sensed_racks))
        and site.has_inlet.shape[1] <= layout.inlets_per_rack
        and set(np.flatnonzero(site.on_return)) == set(layout.on_return)
        and {unit for unit, kind, _ in site.knobs if kind is Kind.RUN} <= set(layout.switchable)
        and (not hasattr(site.water, Kind.WATER) or layout.water_range_c is not None)
        and (not any(loops) or loops == [bool(group.pressure) for group in layout.groups])
    )


def _policy(typed: str | None, real: Installation | None) -> PolicyChoice:
    usual = real.policy if real else PolicyChoice(DEFAULT_POLICY, {})
    return usual.overridden(*parse_choice(typed)) if typed else usual


def _lacking(real: Installation | None) -> set[Point]:
    """The mirror of a site has only the kinds of sensor that the site has."""
    return set(POINTS) - {each.signal for each in real.wiring.inputs} if real else set()


async def _play(run: Run, installation: Installation, speed: float) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, run.stop)
    hours = run.seconds / 3600
    shape = "{l_bar}{bar}| {n:.1f} of {total:g} h{postfix}" if hours <= MOST_HOURS else "{desc}: {n:.1f} h{postfix}"
    with tqdm(total=hours, desc=installation.policy.name, bar_format=shape, disable=None, leave=False) as bar:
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
