"""What control saved: by the cost model, or as a trial measured it."""

import math

import numpy as np

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.history.reader import Periods
from coolward.daemon.report.findings import (
    Amount,
    Method,
    PolicyTrial,
    Saving,
    Totals,
    TrialFacts,
    Verdict,
    a_year,
    mean,
    spread_inlets_c,
)
from coolward.daemon.report.trial import LEAST_PAIRS, Pairs, estimate_it_rise, estimate_saving
from coolward.plugins import Site
from coolward.plugins.cost import TERMS, CostModel, estimate


def modelled_saving(periods: Periods, tariff: Tariff) -> Saving | None:
    """The model errs the same way in every period, so the periods' ranges add up and do not cancel."""
    saved_kw = periods.fallback_kw - periods.cooling_kw
    seconds = periods.seconds * (periods.control & np.isfinite(saved_kw))
    kw, baseline_kw = Amount(value=mean(saved_kw, seconds)), mean(periods.fallback_kw, seconds)
    if not baseline_kw > 0:
        return None
    if not math.isnan(mean(periods.saving_margin_kw, seconds)):
        # What was stored without a range may be wholly wrong.
        margin_kw = np.where(np.isnan(periods.saving_margin_kw), abs(saved_kw), periods.saving_margin_kw)
        kw = Amount.around(kw.value, mean(margin_kw, seconds))
    return _saving("model", kw, baseline_kw, float(seconds.sum()), periods, tariff)


def modelled_summary(saving: Saving | None) -> str:
    if saving is None:
        return "No saving to report: these data show no control by coolward with known power."
    pct = saving.pct
    within = "" if pct.low is None else f" (a saving of {pct.low:z.1f} to {pct.high:z.1f} %, net of the servers' fans)"
    return (
        f"By the power model, cooling used {abs(pct.value):.1f} % {'more' if pct.value < 0 else 'less'} than at the "
        f"fallback setpoints{within}. "
        "The data cannot yet tell whether that is so: add `trial: {}` to the site file to measure it."
    )


def judge_trial(pairs: Pairs, periods: Periods, site: Site, tariff: Tariff) -> PolicyTrial:
    measured = estimate_it_rise(pairs)
    it_rise, is_measured = _it_rise(pairs, measured, site)
    saving = net = stored_heat_kw = None
    if (found := estimate_saving(pairs, it_rise.value)) and found.margin_kw < found.baseline_kw:
        context = found.baseline_kw, float(pairs.seconds[:, 1].sum()), periods, tariff
        saving = _saving("trial", Amount.around(found.kw, found.margin_kw), *context)
        net_kw = Amount.around(found.kw - it_rise.value, found.margin_kw + it_rise.margin)
        net, stored_heat_kw = _saving("trial", net_kw, *context), found.stored_heat_kw
    it_change = Amount.around(*measured) if measured else None
    verdict, summary = _verdict(saving, net, len(pairs.at))
    if saving and net:
        summary += _of_it_power(it_change, net, is_measured, pairs.it_metered)
    return PolicyTrial(
        policy=pairs.policy,
        verdict=verdict,
        summary=summary,
        metered=pairs.metered,
        saving=saving,
        net_saving=net,
        it_change_kw=it_change,
        net_of="metered IT power" if is_measured else "estimated server fans",
        stored_heat_kw=stored_heat_kw,
        trial=TrialFacts(
            pairs=len(pairs.at), settle_minutes=pairs.settle_s / 60, adjusted_for_it_load=pairs.it_metered
        ),
    )


def _it_rise(pairs: Pairs, measured: tuple[float, float] | None, site: Site) -> tuple[Amount, bool]:
    """What the policy added to the IT power, and whether the meter says so.

    A load that moves by itself hides the servers' fans, so their estimate stands until the meter is surer, or higher.
    """
    inlets_c = spread_inlets_c(pairs.mean_inlet_c, pairs.max_inlet_c)
    share = CostModel(site).server_fan_share(inlets_c).mean(axis=-1)
    added_kw = mean((share[:, 1] - share[:, 0]) * pairs.it_kw[:, 0], pairs.seconds[:, 1])
    modelled = estimate(np.zeros(len(TERMS)), float(np.nan_to_num(added_kw)))
    estimated = Amount.around(-modelled.kw, modelled.high_kw - modelled.kw)
    if measured and (measured[1] < estimated.margin or measured[0] - measured[1] > estimated.value):
        return Amount.around(*measured), True
    return estimated, False


def _saving(method: Method, kw: Amount, baseline_kw: float, seconds: float, periods: Periods, tariff: Tariff) -> Saving:
    return Saving(
        method=method,
        hours=seconds / 3600,
        kw=kw,
        pct=kw.times(100 / baseline_kw),
        so_far=Totals.of(kw.times(seconds / 3600), tariff),
        per_year=a_year(kw, periods.seconds[periods.control], tariff),
    )


def _verdict(saving: Saving | None, net: Saving | None, pairs: int) -> tuple[Verdict, str]:
    """It goes by the net saving. The sentence begins with the cooling, which was measured."""
    if saving is None or net is None:
        return "cannot tell", (
            f"The data cannot yet tell: the trial has {pairs} complete pairs of blocks with known cooling "
            f"power, and needs at least {LEAST_PAIRS}, in both orders and in fair agreement. Let it run on."
        )
    net_low, net_high = _ends(net.pct)
    verdict: Verdict = "saves" if net_low > 0 else "costs more" if net_high < 0 else "cannot tell"
    pct, (low, high) = saving.pct.value, _ends(saving.pct)
    if low > 0:
        return verdict, f"The policy cut cooling energy by {pct:.1f} % (95 % interval {low:.1f} to {high:.1f} %)."
    if high < 0:
        return verdict, f"The policy used {-pct:.1f} % more cooling energy (95 % interval {-high:.1f} to {-low:.1f} %)."
    return verdict, (
        f"The data cannot yet tell a saving in cooling from none: the 95 % interval is {low:z.1f} to {high:z.1f} %. "
        "More blocks, and longer ones, would narrow it."
    )


def _of_it_power(change: Amount | None, net: Saving, is_measured: bool, metered: bool) -> str:
    seen = (
        f"IT power changed by {change.value:+z.1f} kW ({change.low:+z.1f} to {change.high:+z.1f})."
        if change
        else f"IT power {'needs more pairs to show a change' if metered else 'was not metered'}."
    )
    low, high = _ends(net.pct)
    less = "that" if is_measured else "an estimate of the servers' fans"
    return f" {seen} Net of {less}, the saving is {net.pct.value:z.1f} % ({low:z.1f} to {high:z.1f} %)."


def _ends(pct: Amount) -> tuple[float, float]:
    """As they are printed."""
    return round(pct.value - pct.margin, 1), round(pct.value + pct.margin, 1)
