"""What a hall that nobody steers could save, by warmer air and slower fans together."""

import math

import numpy as np

from coolward.daemon.config.operator_settings import Tariff
from coolward.daemon.history.reader import Periods
from coolward.daemon.report.findings import Amount, Overcooling, a_year, mean, spread_inlets_c
from coolward.plugins import Crac, Knob, Site
from coolward.plugins.cost import RATED, CostModel, Operation, Saving, estimate
from coolward.plugins.physics import AIR_KJ_PER_M3K, PAPER_FAN_KW, PAPER_FLOW_M3S
from coolward.plugins.snapshot import Calibration

_LEAST_HEADROOM_K = 0.1  # a sensor's resolution
_LEAST_RISE_K = 2.0  # of the hottest inlet over the supply air; less is more likely a sensor's offset
_SERVER_RISE_K = 12.0  # the units must always move the air that the servers draw
_SPARE_AIR = 1.5  # times that, at full fan, in a hall of which nothing is known
# An inlet's rise over the supply air falls with this power of the airflow: the likely one, the worst and the best.
_EXPONENTS = (1.5, 3.0, 1.0)
_STEPS = 41


def find_overcooling(periods: Periods, limit_c: float, site: Site, tariff: Tariff) -> Overcooling | None:
    """A site with no units stands for an export that came without a site file."""
    known = np.isfinite(periods.max_inlet_c) & ~periods.control & (periods.seconds > 0)
    if not known.any():
        return None
    hall = _Hall(periods, known * periods.seconds, limit_c, site)
    if math.isnan(hall.it_kw):
        kw, warmer_k, air = Amount(value=math.nan), hall.headroom_k, 1.0
    else:
        (likely, warmer_k, air), (worst, *_), (best, *_) = map(hall.cheapest, _EXPONENTS)
        if not hall.fans_known:  # they may have one speed
            likely, warmer_k, air = hall.cheapest(_EXPONENTS[0], least_air=1)
            worst = likely
        kw = Amount(value=likely.kw, low=max(worst.low_kw, 0), high=min(best.high_kw, hall.cooling_kw))
    return Overcooling(
        hottest_c=hall.hottest_c,
        headroom_k=hall.headroom_k,
        compressor_pct=hall.compressor_pct,
        warmer_k=warmer_k,
        less_air_pct=100 * (1 - air),
        fans_known=hall.fans_known,
        kw=kw,
        pct=kw.times(100 / (hall.cooling_kw or math.nan)),
        per_year=a_year(kw, periods.seconds[known], tariff),
    )


class _Hall:
    """At its mean load and setting, with its hottest inlet and its load at their 99th percentiles."""

    def __init__(self, periods: Periods, seconds: np.ndarray, limit_c: float, site: Site) -> None:
        def peak(values: np.ndarray) -> float:
            weights = seconds * np.isfinite(values)
            return (
                float(np.percentile(np.nan_to_num(values), 99, method="inverted_cdf", weights=weights))
                if weights.any()
                else math.nan
            )

        self.hottest_c, self.it_kw = peak(periods.max_inlet_c), mean(periods.it_kw, seconds) or math.nan
        self.headroom_k = limit_c - self.hottest_c if limit_c - self.hottest_c >= _LEAST_HEADROOM_K else 0
        self._supply_c = mean(np.where(np.isnan(periods.supply_c), periods.mean_inlet_c, periods.supply_c), seconds)
        self._inlets_c = spread_inlets_c(*(mean(each, seconds) for each in (periods.mean_inlet_c, periods.max_inlet_c)))
        self._drawn_m3s = peak(periods.it_kw) / (AIR_KJ_PER_M3K * _SERVER_RISE_K)
        fan_pct = mean(periods.fan_pct, seconds)
        self.fans_known = bool(site.cracs) or not math.isnan(fan_pct)
        site = site if site.cracs else site.model_copy(update={"cracs": (self._usual_unit(),)})
        self._cost, cracs = CostModel(site), site.cracs

        steered = np.array([crac.control for crac in cracs])
        slowest_pct, fastest_pct = site.fan_range_pct
        fixed = slowest_pct == fastest_pct
        # The mean speed takes in the fixed fans.
        others_pct = (np.nan_to_num(fan_pct, nan=100) * len(cracs) - fastest_pct @ fixed) / max((~fixed).sum(), 1)
        self._fan_pct = np.where(fixed, fastest_pct, np.clip(others_pct, 1, 100))
        self._slowest_pct = np.where(steered, np.minimum(slowest_pct, self._fan_pct), self._fan_pct)
        top_c = np.where(site.on_return, np.inf, [crac.temperature.high for crac in cracs])
        self._most_warmer_k = steered * np.maximum(top_c - self._supply_c, 0)
        self._m3s_per_pct = np.array([crac.airflow_m3s for crac in cracs]) / 100

        rated_kw = float(self._cost.cooling_kw(self._operation(self.it_kw, 0, 1)))
        metered_kw = mean(periods.cooling_kw, seconds * periods.cooling_metered)
        self.cooling_kw = rated_kw if math.isnan(metered_kw) else metered_kw
        # A meter under the ratings scales every saving down. One over them may be showing what no setpoint moves.
        scale = min(self.cooling_kw / rated_kw, 1)
        self._calibration = Calibration(scale * RATED.scales, scale**2 * RATED.covariance)

    def _usual_unit(self) -> Crac:
        airflow_m3s = _SPARE_AIR * self._drawn_m3s if self._drawn_m3s > 0 else PAPER_FLOW_M3S
        return Crac(
            name="all",
            temperature=Knob(low=5, high=27, fallback=self._supply_c),
            fan=Knob(low=30, high=100, fallback=100),
            airflow_m3s=airflow_m3s,
            fan_kw=airflow_m3s * PAPER_FAN_KW / PAPER_FLOW_M3S,
        )

    @property
    def compressor_pct(self) -> float:
        """What they would save if the air took all the headroom."""
        now, warmer = (self._operation(1, k, 1)._replace(fan_pct=0 * self._fan_pct) for k in (0, self.headroom_k))
        return float(100 * (1 - self._cost.cooling_kw(warmer) / self._cost.cooling_kw(now)))

    def cheapest(self, exponent: float, least_air: float = 0) -> tuple[Saving, float, float]:
        """The saving, the kelvins of warmer supply, and the share of today's airflow."""
        now = self._operation(self.it_kw, 0, 1)
        now_kw, now_m3s = self._cost.terms_kw(now), self._m3s_per_pct @ now.fan_pct
        now_share = self._cost.server_fan_share(self._inlets_c).mean()
        rise_k = max(self.hottest_c - self._supply_c, _LEAST_RISE_K)
        found = [(Saving(0, 0, 0), 0.0, 1.0)]
        for speed in np.linspace(1, 0, _STEPS):
            air = float(self._m3s_per_pct @ self._operation(0, 0, speed).fan_pct / now_m3s)
            left_k = self.headroom_k - rise_k * (air**-exponent - 1)
            if left_k < 0 or (air < 1 and air < max(least_air, self._drawn_m3s / now_m3s)):
                break
            for warmer_k in np.linspace(0, left_k, 6):
                then = self._operation(self.it_kw, warmer_k, speed)
                mixed_c = float(np.average(then.supply_c, weights=self._m3s_per_pct * then.fan_pct))
                inlets_c = mixed_c + np.maximum(self._inlets_c - self._supply_c, 0) * (air**-exponent - 1)
                inlets_c += self._inlets_c - self._supply_c
                servers_kw = float(self.it_kw * (self._cost.server_fan_share(inlets_c).mean() - now_share))
                then_kw = self._cost.terms_kw(self._operation(self.it_kw + servers_kw, warmer_k, speed))
                found.append((estimate(now_kw - then_kw, servers_kw, self._calibration), mixed_c - self._supply_c, air))
        return max(found, key=lambda each: round(each[0].kw, 6))

    def _operation(self, heat_kw: float, warmer_k: float, speed: float) -> Operation:
        fan_pct = np.maximum(speed * self._fan_pct, self._slowest_pct)
        air_m3s = self._m3s_per_pct * fan_pct
        return Operation(
            heat_kw * air_m3s / air_m3s.sum(), self._supply_c + np.minimum(warmer_k, self._most_warmer_k), fan_pct
        )
