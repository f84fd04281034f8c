"""Reads each device once, asks it what its points are, and tries other addresses for the bad ones."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from coolward.daemon.config.installation import Installation
from coolward.daemon.config.wiring import Input
from coolward.daemon.field.bus import Device, Drivers
from coolward.daemon.field.check.cures import rescalings, usual_value
from coolward.daemon.field.check.misfits import Misfit, measure_of, misfit
from coolward.plugins import Describing, DeviceError, FoundPoint, Kind, PointConfig, Registry, Signal, Site
from coolward.plugins.catalogue import STATUS, Point

MOST_PROBED = 12  # of one device: a slow line answers a few requests a second, and mistakes repeat
_BOTH_AIRS = {Signal.SUPPLY, Signal.RETURN}
_TINY = 1e-6  # no sensor resolves this: it is a float's low word in the place of its high one


@dataclass
class Finding:
    point: Input
    raw: float = math.nan
    value: float = math.nan  # NaN where the daemon would not use it
    quality: Literal["good", "suspect", "bad", "wrong", "unreachable"] = "good"
    note: str = ""
    cures: list[str] = field(default_factory=list)

    @property
    def unit(self) -> str:
        return self.point.signal.spec.quantity.symbol.removesuffix("RH")

    def refuse(self, misfit: Misfit) -> None:
        """It outranks what is wrong with the value, which no other scale would then cure."""
        self.quality, self.note, self.cures = "wrong", misfit.why, [misfit.cure]

    def try_cure(self, change: str, point: PointConfig, raw: float, remark: str = "") -> None:
        if (value := usual_value(self.point.signal, point, raw)) is not None:
            self.cures.append(f"`{change}` gives {value:.4g} {self.unit}".strip() + remark)


async def survey(installation: Installation, registry: Registry) -> list[Finding]:
    findings = [Finding(point) for point in installation.wiring.inputs]
    by_device = defaultdict(list)
    for finding in findings:
        by_device[finding.point.address.device].append(finding)
    drivers = Drivers(registry)
    opened: list[Device] = []

    def open_device(name: str, points: Sequence[PointConfig]) -> Device:
        opened.append(Device(drivers, installation.wiring.devices[name], points))
        return opened[-1]

    async def visit(name: str, own: list[Finding]) -> None:
        device = open_device(name, [finding.point.address.point for finding in own])
        try:
            await _read(device, own)
            await _compare(device, own, installation)
        except DeviceError as error:
            for finding in own:
                finding.quality, finding.note = "unreachable", str(error)
        if guesses := _guesses(own):
            with suppress(DeviceError):
                reading = await open_device(name, [point for _, _, point in guesses]).read_raw()
                _note_guesses(guesses, reading.raw.tolist(), own)

    try:
        await asyncio.gather(*(visit(name, own) for name, own in by_device.items()))
    finally:
        await asyncio.gather(*(device.link.close() for device in opened), return_exceptions=True)
    first: dict[tuple[str, str], Input] = {}
    for finding in findings:
        twin = first.setdefault((finding.point.address.device, finding.point.address.point.location), finding.point)
        if finding.quality == "good" and _cannot_share(finding.point.signal, twin.signal):
            finding.refuse(Misfit(f"{twin.name} has this address too", "another address for one of the two"))
        elif finding.quality == "good":
            shared = "" if twin is finding.point else f"{twin.name} has this address too"
            finding.note = _remark(finding, installation.site) or finding.note or shared
    return findings


async def _read(device: Device, findings: list[Finding]) -> None:
    reading = await device.read_raw()
    values = device.scaled(reading.raw).tolist()
    for index, (finding, raw) in enumerate(zip(findings, reading.raw.tolist(), strict=True)):
        finding.raw = raw
        _judge(finding, values[index], reading.faults.get(index))
        if finding.quality != "good":
            for change, point in rescalings(finding.point.signal, finding.point.address.point):
                finding.try_cure(change, point, raw)


async def _compare(device: Device, findings: list[Finding], installation: Installation) -> None:
    """Holds each point against the device's own account of it. A setpoint's written address is looked at too."""
    findings = [finding for finding in findings if not math.isnan(finding.raw)]
    wanted = [(finding, finding.point.address.point) for finding in findings]
    written = [
        (finding, address.point)
        for finding in findings
        if isinstance(kind := finding.point.signal, Kind)
        and (address := installation.wiring.outputs[finding.point.owner, kind]).device == finding.point.address.device
    ]
    points = [point for _, point in wanted + written]
    found = (
        await device.link.describe(points) if isinstance(device.link, Describing) else [FoundPoint({})] * len(points)
    )
    for place, ((finding, point), account) in enumerate(zip(wanted + written, found, strict=True)):
        if wrong := misfit(finding.point.signal, point, account):
            finding.refuse(wrong)
        elif finding.point.signal.spec.quantity is STATUS and finding.raw and not point.on_when:
            finding.note = finding.note or account.doubt
        elif place >= len(wanted) and account.writable is False:
            why = f"the device lets nobody write {point.location}"
            if installation.mode == "control" and installation.site.owners[finding.point.owner].control:
                finding.refuse(Misfit(why, "the address that takes the value, or `control: false` for this unit"))
            else:
                finding.note = finding.note or why


def _cannot_share(signal: Point, other: Point) -> bool:
    """A status may come from a power or a speed, and two racks may share a sensor."""
    if signal is other or STATUS in (signal.spec.quantity, other.spec.quantity):
        return False
    is_setpoint = isinstance(signal, Kind) or isinstance(other, Kind)
    pair = {signal, other}
    return measure_of(signal) != measure_of(other) or pair == _BOTH_AIRS or (is_setpoint and Signal.INLET in pair)


def _judge(finding: Finding, value: float, fault: str | None) -> None:
    signal = finding.point.signal
    low, high = signal.spec.plausible
    if math.isnan(finding.raw):
        finding.quality, finding.note = "bad", fault or "there is no value"
    elif math.isnan(value):
        finding.quality, finding.note = "bad", "the device says that it has no reading"
    elif not low <= value <= high:
        finding.quality, finding.note = "bad", f"{value:.6g} {finding.unit} is outside {low:g} to {high:g}"
    else:
        finding.value = value
        if 0 < abs(finding.raw) < _TINY or value > signal.spec.likely_to:
            finding.quality, finding.note = "suspect", f"{value:.6g} {finding.unit} is unlikely"


def _guesses(findings: list[Finding]) -> list[tuple[Finding, str, PointConfig]]:
    doubted = [finding for finding in findings if finding.quality in ("bad", "suspect")][:MOST_PROBED]
    return [(finding, *guess) for finding in doubted for guess in finding.point.address.point.alternatives().items()]


def _note_guesses(guesses: list[tuple[Finding, str, PointConfig]], raws: list[float], findings: list[Finding]) -> None:
    users = {finding.point.address.point.location: finding.point for finding in findings}
    for (finding, change, point), raw in zip(guesses, raws, strict=True):
        user = users.get(point.location, finding.point)
        remark = "" if user is finding.point else f", but {user.name} has that address: are they all off by one?"
        finding.try_cure(change, point, raw, remark)


def _remark(finding: Finding, site: Site) -> str:
    """Of a reading that is sound, and that one should know about before the daemon acts on it."""
    signal, owner = finding.point.signal, finding.point.owner
    if signal is Signal.INLET and finding.value >= site.racks[owner].redline_c:
        return "at or over its redline"
    if signal in (Signal.FIRE, Signal.LEAK, Signal.ALARM) and finding.value:
        return "active; if all is well, list the active values under `on_when`"
    if signal is Signal.RUNNING and not finding.value:
        return "stopped; if it runs, list the running values under `on_when`"
    if signal is Signal.RUNNING and finding.raw != 1 and not finding.point.address.point.on_when:
        return "only 0 would mean stopped; if this is a code, list the running values under `on_when`"
    if isinstance(signal, Kind):
        knob = getattr(site.owners[owner], signal)
        if not knob.low - knob.resolution <= finding.value <= knob.high + knob.resolution:
            return f"outside its range, {knob.low:g} to {knob.high:g}: compare with the unit's panel"
    return ""
