"""Draws a report's findings from its source."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.report.findings import DAY_S, Findings, Overcooling, describe_hall, describe_humidity
from coolward.daemon.report.overcooling import find_overcooling
from coolward.daemon.report.saving import judge_trial, modelled_saving, modelled_summary
from coolward.daemon.report.sources import Source
from coolward.daemon.report.trial import Pairs


def build_findings(source: Source, trials: Sequence[Pairs], tariff: Tariff) -> Findings:
    """`trials` has each policy's pairs, the latest last."""
    periods = source.periods
    known = np.isfinite(periods.cooling_kw)
    metered = trials[-1].metered if trials else periods.cooling_metered[known].all()
    return Findings.model_validate(
        {
            "site": source.site.name,
            "source": source.kind,
            "energy": "unknown" if not known.any() else "metered" if metered else "estimated",
            "currency": tariff.currency,
            **(_of_trials(source, trials, tariff) if trials else _without_trial(source, tariff)),
            "humidity": describe_humidity(source.humidity),
            **describe_hall(periods, source.racks),
        }
    )


def _of_trials(source: Source, trials: Sequence[Pairs], tariff: Tariff) -> dict[str, Any]:
    """The report's own figures are those of the latest policy."""
    *_, latest = judged = [judge_trial(pairs, source.periods, source.site, tariff) for pairs in trials]
    summary = " ".join(f"{each.policy}: {each.summary}" for each in judged) if len(judged) > 1 else latest.summary
    own = {key: getattr(latest, key) for key in ("verdict", "saving", "net_saving", "it_change_kw", "trial")}
    return own | {"summary": summary, "by_policy": judged}


def _without_trial(source: Source, tariff: Tariff) -> dict[str, Any]:
    saving, overcooling = modelled_saving(source.periods, tariff), None
    if saving is None:
        limit_c = min((rack.redline_c for rack in source.racks), default=math.nan) - source.site.limits.margin_c
        overcooling = find_overcooling(source.periods, limit_c, source.site, tariff)
    summary = _overcooling_summary(overcooling, source) if overcooling else modelled_summary(saving)
    return {
        "verdict": "no trial",
        "summary": summary,
        "saving": saving,
        "net_saving": saving,
        "overcooling": overcooling,
    }


def _overcooling_summary(overcooling: Overcooling, source: Source) -> str:
    if not overcooling.headroom_k:
        return f"The hall is not overcooled: its hottest inlet reaches {overcooling.hottest_c:.1f} °C."
    summary = f"The hall is overcooled by about {overcooling.headroom_k:.1f} K. {_worth(overcooling)}"
    if source.periods.seconds.sum() < DAY_S:
        summary += " The data cover less than a day, and may miss the peak load."
    if unread := sum(rack.seen_s < rack.recorded_s / 2 for rack in source.racks):
        summary += f" {unread} of the {len(source.racks)} racks went mostly unread, and may be hotter."
    return summary


def _worth(overcooling: Overcooling) -> str:
    pct = overcooling.pct
    if pct.low is None or pct.high is None:
        return "Without the IT power, what that costs cannot be estimated."
    if not overcooling.fans_known:
        return (
            f"If its fans can be slowed, that may be worth up to {pct.high:.0f} % of the cooling energy. "
            "For an estimate, map the fans' speeds or give a site file with -c."
        )
    moves = [f"{overcooling.less_air_pct:.0f} % less air"] if overcooling.less_air_pct >= 0.5 else []
    moves += [f"supply air {overcooling.warmer_k:.1f} K warmer"] if overcooling.warmer_k >= 0.05 else []
    if not moves:
        return "Neither warmer air nor slower fans would save anything that these data can show."
    return (
        f"With {' and '.join(moves)}, it would save an estimated {pct.value:.0f} % of its cooling energy "
        f"({pct.low:.0f} to {pct.high:.0f} %), net of the servers' fans."
    )
