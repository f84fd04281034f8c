"""The daemon in Prometheus's terms and base units. A figure that is not known has no sample."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import get_args

import numpy as np
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from coolward.daemon.history.summary import Summary
from coolward.daemon.operator.status import CracStatus, Status
from coolward.daemon.operator.web.feed import Feed
from coolward.daemon.operator.web.pace import give_way
from coolward.plugins import Array, Kind, Signal, Site, Snapshot

_BUSY_SHARE = 0.25  # scrapes that would keep the web thread busier get the last text again
_SAFETIES = get_args(Status.model_fields["safety"].annotation)
_CRAC_STATES = get_args(CracStatus.model_fields["state"].annotation)

Samples = Iterable[tuple[Sequence[str], float | None]]


class Metrics(Collector):
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._text = b""
        self._fresh_until = -math.inf

    async def text(self) -> bytes:
        self._view = await self._feed.view()
        if time.monotonic() > self._fresh_until:
            began = time.monotonic()
            self._text = generate_latest(self)
            self._fresh_until = began + (time.monotonic() - began) / _BUSY_SHARE
        return self._text

    def collect(self) -> Iterator[Metric]:
        status, snapshot, summary, *_ = self._view
        hall = _hall(self._feed.installation.site, snapshot, summary) if snapshot and summary else ()
        for family in chain(_daemon(self._feed, status), _counters(self._feed), _cracs(status.cracs), hall):
            yield family
            give_way()


def _daemon(feed: Feed, status: Status) -> Iterator[Metric]:
    identity = [((status.site, status.mode, status.policy), 1)]
    yield _gauges("info", "The site, the mode and the policy that is proposing.", ("site", "mode", "policy"), identity)
    yield _gauge("healthy", "1 while the cycle polls on time.", feed.is_healthy(status))
    yield _gauge("control", "1 in control mode, 0 in shadow mode.", status.mode == "control")
    yield _gauge("simulated", "1 in a dry run.", bool(status.simulated))
    failed = any(alarm.code == "policy-failed" for alarm in status.alarms)
    yield _gauge("policy_failed", "1 while another policy stands in.", failed)
    yield _gauge("poll_age_seconds", "The time since the last poll.", status.poll_age_s)
    yield _gauge("decision_seconds", "How long the last proposal took.", feed.decision_ms / 1000)
    yield _gauge("max_inlet_celsius", "The hottest inlet.", status.max_inlet_c)
    yield _gauge("headroom_celsius", "The least distance from an inlet to its redline.", status.headroom_k)
    unread = None if status.poll_age_s is None else status.racks_watched - status.racks_read
    yield _gauge("blind_racks", "Racks that are not muted, and have no good inlet reading.", unread)
    yield _gauge("steerable_cracs", "The units that would follow the policy now.", status.can_steer)
    yield _gauges("muted", "1 for each muted sensor.", ("sensor",), [((sensor,), 1) for sensor in status.mutes])
    safety = [((state,), state == status.safety) for state in _SAFETIES]
    yield _gauges("safety", "1 for the state that the hall is in.", ("state",), safety)
    alarms = {(alarm.code, alarm.subject, alarm.severity): 1 for alarm in status.alarms}
    yield _gauges("alarm", "1 for each active alarm.", ("code", "subject", "severity"), alarms.items())
    faults = [((service,), bool(fault)) for service, fault in feed.faults.items()]
    yield _gauges("service_failing", "1 while history or the webhook is failing.", ("service",), faults)


def _counters(feed: Feed) -> Iterator[Metric]:
    for name, text in {
        "polls": "Polls of the hall.",
        "proposals": "Proposals by the policy.",
        "interventions": "Setpoints on which the guard did other than was proposed.",
    }.items():
        yield CounterMetricFamily(f"coolward_{name}", text, feed.counts[name])
    writes = CounterMetricFamily("coolward_writes", "Writes to units.", labels=["outcome"])
    for outcome in ("written", "failed"):
        writes.add_metric([outcome], feed.counts[outcome])
    yield writes


def _cracs(cracs: list[CracStatus]) -> Iterator[Metric]:
    states = [((crac.name, state), state == crac.state) for crac in cracs for state in _CRAC_STATES]
    yield _gauges("crac_state", "1 for the state that the unit is in.", ("crac", "state"), states)
    for kind in Kind:
        unit, factor = kind.spec.quantity.metric
        values = [
            ((crac.name, source), value * factor)
            for crac in cracs
            for source in ("live", "proposed", "fallback")
            if (value := getattr(crac.setpoints.get(kind), source, None)) is not None
        ]
        if values:
            yield _gauges(
                f"crac_{kind}_setpoint_{unit}".strip("_"), f"The unit's {kind} setpoint.", ("crac", "source"), values
            )


def _hall(site: Site, snapshot: Snapshot, summary: Summary) -> Iterator[Metric]:
    for name, text, power_kw, meter_kw in (
        ("it", "The IT load.", summary.it_kw, snapshot.it_kw),
        ("cooling", "The cooling's electrical power.", summary.cooling_kw, snapshot.cooling_kw),
        ("fallback_cooling", "What cooling would draw at the fallback setpoints.", summary.fallback_kw, math.nan),
    ):
        source = "estimated" if math.isnan(meter_kw) else "metered"
        yield _gauges(f"{name}_power_watts", text, ("source",), [((source,), power_kw * 1000)])
    yield from _readings(site, snapshot)
    racks = [(rack.name,) for rack in site.racks]
    redlines = zip(racks, site.redline_c.tolist(), strict=True)
    yield _gauges("rack_redline_celsius", "The hottest that its inlets may be.", ("rack",), redlines)
    limits_pct = np.where(np.isnan(snapshot.inlet_humidity_pct).all(axis=1), np.nan, site.humidity_range_pct)
    yield _ends("rack_humidity_limit_ratio", "The limits on the humidity at its inlets.", site, limits_pct / 100)


def _readings(site: Site, snapshot: Snapshot) -> Iterator[Metric]:
    """A gauge for each signal of the catalogue."""
    for signal in Signal:
        spec, values = signal.spec, snapshot.of(signal)
        if spec.metric is None or values is None:
            continue
        (unit, factor), owner = spec.quantity.metric, spec.of.removesuffix("s")
        name, text = f"{owner}_{spec.metric}_{unit}".strip("_"), f"What its `{spec.key}` in the site file reads."
        if spec.per_inlet:
            values = values.reshape(site.has_inlet.shape)
            ends = np.array([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])
            if signal is not Signal.INLET:
                yield _ends(name, text, site, ends * factor)
                continue
            values, text = ends[1], "The rack's hottest inlet."
        owners = [(each.name,) for each in site.owners_of(signal)]
        yield _gauges(name, text, (owner,), zip(owners, (values * factor).tolist(), strict=True))


def _ends(name: str, text: str, site: Site, ends: Array) -> Metric:
    labels = [(rack.name, end) for end in ("min", "max") for rack in site.racks]
    return _gauges(name, text, ("rack", "end"), zip(labels, ends.ravel().tolist(), strict=True))


def _gauge(name: str, text: str, value: float | None) -> Metric:
    return _gauges(name, text, (), [((), value)])


def _gauges(name: str, text: str, labels: Sequence[str], samples: Samples) -> Metric:
    family = GaugeMetricFamily(f"coolward_{name}", text, labels=labels)
    for values, value in samples:
        if value is not None and not math.isnan(value):
            family.add_metric(values, round(value, 6))
    return family
