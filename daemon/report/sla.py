"""Each tenant's time outside its limits, and a page that holds nothing of any other tenant or of the hall's energy."""

import math
import time
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from coolward.daemon.history.excursions import Breach
from coolward.daemon.history.tenants import RackHours, TenantRecord, read_tenants
from coolward.daemon.report.findings import TenantFigures
from coolward.daemon.report.page import templates
from coolward.plugins import Site

_EXCURSIONS_SHOWN = 50


class TenantRack(BaseModel):
    name: str
    redline_c: float
    worst_c: float
    minutes_over: float
    minutes_unread: float
    humidity_min_pct: float
    humidity_max_pct: float
    lowest_pct: float
    highest_pct: float
    minutes_outside_humidity: float
    minutes_humidity_unread: float  # 0 where it was never measured


class Excursion(BaseModel):
    at: float
    minutes: float
    breach: Breach
    rack: str
    worst: float | None


class Sla(TenantFigures):
    site: str
    racks: list[TenantRack]
    unsensed_racks: list[str]
    excursion_count: int
    excursions: list[Excursion]  # the longest, in order of time


def find_slas(state_dir: Path, site: Site, since: float, until: float) -> list[Sla]:
    records = read_tenants(state_dir, site, since, until)
    return [_sla(tenant, record, site, since, until) for tenant, record in sorted(records.items())]


def render_sla(sla: Sla, zone: ZoneInfo) -> str:
    return templates(zone).get_template("sla.html.j2").render(sla=sla, zone=zone.key)


def _sla(tenant: str, record: TenantRecord, site: Site, since: float, until: float) -> Sla:
    def minutes(breach: Breach) -> float:
        return (record.at_most_s[breach] + sum(one.seconds for one in record.excursions if one.breach == breach)) / 60

    start = since if math.isfinite(since) else record.first
    end = min(until, max(time.time(), record.last)) if math.isfinite(until) else record.last
    unrecorded = max(round(end - start - record.recorded_s), 0) / 60
    measured = any(hours.humidity.seen_s for hours in record.racks.values())
    racks = [_rack(name, hours, *record.limits[name]) for name, hours in record.racks.items()]
    longest = sorted(record.excursions, key=lambda one: -one.seconds)[:_EXCURSIONS_SHOWN]
    return Sla(
        site=site.name,
        tenant=tenant,
        start=start,
        end=end,
        minutes_over_redline=minutes("temperature"),
        minutes_outside_humidity=minutes("humidity") if measured else math.nan,
        minutes_unread=minutes("unread") + unrecorded,
        minutes_unrecorded=unrecorded,
        hours_presumed=record.presumed_s / 3600,
        racks=sorted(racks, key=lambda rack: -(rack.minutes_over + rack.minutes_outside_humidity)),
        unsensed_racks=[rack.name for rack in site.unsensed_racks if rack.tenant == tenant],
        excursion_count=len(record.excursions),
        excursions=[
            Excursion(at=at, minutes=seconds / 60, breach=breach, rack=rack, worst=worst)
            for at, seconds, breach, rack, worst in sorted(longest)
        ],
    )


def _rack(name: str, hours: RackHours, redline_c: float, min_pct: float, max_pct: float) -> TenantRack:
    seen_s = hours.humidity.seen_s
    return TenantRack(
        name=name,
        redline_c=redline_c,
        worst_c=round(float(hours.worst_c), 3),
        minutes_over=float(hours.over_s) / 60,
        minutes_unread=float(hours.unread_s) / 60,
        humidity_min_pct=min_pct,
        humidity_max_pct=max_pct,
        lowest_pct=round(float(hours.humidity.lowest_pct), 3),
        highest_pct=round(float(hours.humidity.highest_pct), 3),
        minutes_outside_humidity=float(hours.humidity.outside_s) / 60,
        minutes_humidity_unread=round(float(hours.recorded_s - seen_s)) / 60 if seen_s else 0,
    )
