"""Draws a report's findings from its source."""

import math

import numpy as np

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.report.findings import (
    DAY_S,
    Findings,
    Overcooling,
    TrialFacts,
    describe_hall,
    describe_humidity,
    find_overcooling,
    find_saving,
    judge,
)
from coolward.daemon.report.sources import Source
from coolward.daemon.report.trial import Pairs


def build_findings(source: Source, pairs: Pairs | None, tariff: Tariff) -> Findings:
    periods = source.periods
    saving = find_saving(periods, pairs, tariff)
    verdict, summary = judge(saving, pairs)
    overcooling = None
    if pairs is None and saving is None:
        limit_c = min((rack.redline_c for rack in source.racks), default=math.nan) - source.margin_c
        overcooling = find_overcooling(periods, limit_c, source.cop, tariff)
    if overcooling:
        summary = _overcooling_summary(overcooling, source)
    known = np.isfinite(periods.cooling_kw)
    metered = pairs.metered if pairs else periods.cooling_metered[known].all()
    trial = pairs and TrialFacts(
        pairs=len(pairs.at), settle_minutes=pairs.settle_s / 60, adjusted_for_it_load=pairs.it_metered
    )
    return Findings.model_validate(
        {
            "site": source.name,
            "source": source.kind,
            "energy": "unknown" if not known.any() else "metered" if metered else "estimated",
            "currency": tariff.currency,
            "verdict": verdict,
            "summary": summary,
            "saving": saving,
            "trial": trial,
            "overcooling": overcooling,
            "humidity": describe_humidity(source.humidity),
            **describe_hall(periods, source.racks),
        }
    )


def _overcooling_summary(overcooling: Overcooling, source: Source) -> str:
    if not overcooling.headroom_k:
        return f"The hall is not overcooled: its hottest inlet reaches {overcooling.hottest_c:.1f} °C."
    summary = (
        f"The hall is overcooled by about {overcooling.headroom_k:.1f} K. Supply air that much warmer would save "
        f"an estimated {overcooling.compressor_pct:.0f} % of the compressors' energy; slower fans may save more."
    )
    if source.periods.seconds.sum() < DAY_S:
        summary += " The data cover less than a day, and may miss the peak load."
    if unread := sum(rack.seen_s < rack.recorded_s / 2 for rack in source.racks):
        summary += f" {unread} of the {len(source.racks)} racks went mostly unread, and may be hotter."
    return summary
