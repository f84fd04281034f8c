"""The report in a few lines, for the terminal."""

import math

from coolward.daemon.report.findings import Amount, Findings, RackHumidity, TenantFigures
from coolward.daemon.report.page import duration, number

_HUMID_RACKS_SHOWN = 10


def summary(findings: Findings) -> str:
    lines = [f"{findings.site}: {findings.summary}"]
    figures = findings.net_saving or findings.overcooling
    if figures and figures.per_year and figures.per_year.kwh.value > 0 and findings.verdict != "cannot tell":
        year = figures.per_year
        amounts = ((year.kwh, "kWh"), (year.money, findings.currency or "in money"), (year.co2_kg, "kg of CO2"))
        saved = ", ".join(_with_range(amount, unit) for amount, unit in amounts if amount)
        rate = f"{findings.by_policy[-1].policy}'s" if len(findings.by_policy) > 1 else "that"
        lines.append(
            f"A year at {rate} rate would save {'' if findings.verdict == 'saves' else 'an estimated '}{saved}."
        )
    lines.append(
        f"Cooling energy: {_how_known(findings)}. Worst inlet: {number(findings.worst_inlet_c, 1)} °C. "
        f"Over a redline: {number(findings.minutes_over_redline, 1)} minutes. "
        f"Data: {duration(findings.hours)}; gaps: {duration(findings.gap_hours) if findings.gap_count else 'none'}."
    )
    return "\n".join([*lines, *_humidity_lines(findings.humidity), *map(tenant_line, findings.tenants)])


def _with_range(amount: Amount, unit: str) -> str:
    within = "" if amount.low is None or amount.high is None else f" ({number(amount.low)} to {number(amount.high)})"
    return f"{number(amount.value)} {unit}{within}"


def _how_known(findings: Findings) -> str:
    if findings.partly_metered:
        return f"metered for {duration(findings.cooling_metered_hours)}, and otherwise estimated"
    return findings.energy


def _humidity_lines(racks: list[RackHumidity]) -> list[str]:
    if not racks:
        return []
    lowest_pct, highest_pct = min(rack.lowest_pct for rack in racks), max(rack.highest_pct for rack in racks)
    outside = sum(rack.minutes_outside > 0 for rack in racks)
    lines = [
        f"Inlet humidity: {number(lowest_pct, 1)} to {number(highest_pct, 1)} %. "
        f"Racks that were outside their limits: {outside} of {len(racks)} read."
    ]
    lines += [
        f"  {rack.name}: {number(rack.lowest_pct, 1)} to {number(rack.highest_pct, 1)} %; "
        f"{number(rack.minutes_outside, 1)} minutes outside {rack.min_pct:g} to {rack.max_pct:g} %."
        for rack in racks[:_HUMID_RACKS_SHOWN]
    ]
    if len(racks) > _HUMID_RACKS_SHOWN:
        lines.append(f"  And {len(racks) - _HUMID_RACKS_SHOWN} more.")
    return lines


def tenant_line(own: TenantFigures) -> str:
    over, outside, unread = own.minutes_over_redline, own.minutes_outside_humidity, own.minutes_unread
    humidity = "no humidity read" if math.isnan(outside) else f"{number(outside, 1)} outside humidity limits"
    bound = "at most " if own.hours_presumed else ""
    return f"{own.tenant}: {bound}{number(over, 1)} minutes over a redline, {humidity}, {number(unread, 1)} unread."
