"""The physical features: a case as shares of the flow, load over flow, and offsets from the mixed supply."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Columns
from coolward.sim.models.envelope import Envelope, parts
from coolward.sim.models.mixing import Batch, Single

NEAR_UNITS = 6  # an inlet takes the air of the others as part of the room's
NEAR_RACKS = 20  # around its own, in the order of the columns
STILL_PCT = 1.0
SCALE_RANGE = (0.1, 30)  # keeps a case with no load, or no air, from swamping a fit

# The trunk's weight on the shares, load over flow, load, supply offsets and each rack's share of the load. Given the
# first two, the flow's pattern is nearly fixed; the rest act on it only through buoyancy and the racks' own draw.
EMPHASIS = (1.0, 1.0, 0.1, 0.15, 0.05)
FAN_EMPHASIS, LOAD_EMPHASIS = 0.3, 0.1  # on a nearby inlet's rise


class Flows(NamedTuple):
    """A row for each case."""

    mixed_c: Array  # the flow-weighted supply
    load_per_flow: Array
    share: Array
    offset_k: Array
    load_kw: Array
    rack_kw: Array
    fan_pct: Array

    @classmethod
    def of(cls, columns: Columns, inputs: Array) -> Self:
        """Fans and loads that were never measured count as steady."""
        supply_c, fan_pct, _, rack_kw = parts(columns, inputs)
        fan_pct, rack_kw = np.fmax(np.where(np.isnan(fan_pct), 100, fan_pct), STILL_PCT), np.fmax(rack_kw, 1e-3)
        flow_pct, load_kw = fan_pct.sum(axis=1, keepdims=True), rack_kw.sum(axis=1, keepdims=True)
        share = fan_pct / flow_pct
        mixed_c = (share * supply_c).sum(axis=1, keepdims=True)
        return cls(mixed_c, load_kw / flow_pct, share, supply_c - mixed_c, load_kw, rack_kw, fan_pct)

    def groups(self) -> list[Array]:
        """The trunk's features, then the fans and loads that act locally."""
        trunk = (
            np.log(self.share),
            np.log(self.load_per_flow),
            np.log(self.load_kw),
            self.offset_k,
            self.rack_kw / self.load_kw,
        )
        return [*trunk, np.log(self.fan_pct), self.rack_kw]


class Encoded(NamedTuple):
    """The network's inputs before each inlet picks its own, with a column for each case."""

    features: Single
    log_share: Single
    offset_k: Single
    scale: Single  # what the network's answer is multiplied by, since a rise grows with load over flow

    def take(self, cases: NDArray[np.intp] | slice) -> "Encoded":
        return Encoded._make(np.ascontiguousarray(values[:, cases]) for values in self)


class Encoder(NamedTuple):
    centre: Array
    gain: Array
    low: Array  # features stop here, so that outside its data the network gives its answer for the edge
    high: Array
    usual_strain: Array  # the median of `load_per_flow`, under the name that model files have for it
    near_units: NDArray[np.intp]  # near units × inlets
    near_features: NDArray[np.intp]  # inlets × near fans and racks

    @classmethod
    def fit(cls, columns: Columns, flows: Flows, reach: Array) -> Self:
        groups = flows.groups()
        spreads = [float(group.std(axis=0).mean()) for group in groups]
        gains = [
            np.full(group.shape[1], emphasis / max(spread, least))
            for group, spread, emphasis, least in zip(
                groups, spreads, (*EMPHASIS, FAN_EMPHASIS, LOAD_EMPHASIS), _least_spreads(flows), strict=True
            )
        ]
        units, racks = len(columns.cracs), len(columns.racks)
        gains[4] *= min(1, NEAR_RACKS / racks)  # in a large hall, one rack's load says little about the whole
        envelope = Envelope.around(np.hstack(groups))
        near_units = np.argsort(-reach, axis=0, kind="stable")[:NEAR_UNITS]
        window = min(NEAR_RACKS, racks)
        near_racks = np.clip(_own_racks(columns) - window // 2, 0, racks - window) + np.arange(window)[:, None]
        near = len(envelope.typical) - units - racks + np.vstack([near_units, units + near_racks]).T
        usual_strain = np.array(np.median(flows.load_per_flow))
        return cls(envelope.typical, np.concatenate(gains), envelope.low, envelope.high, usual_strain, near_units, near)

    def encode(self, flows: Flows) -> tuple[Encoded, Array]:
        """Also how far each case lies outside the data, in standard deviations."""
        raw = np.concatenate(flows.groups(), axis=1)
        inside = raw.clip(self.low, self.high)
        scale = (flows.load_per_flow / self.usual_strain).clip(*SCALE_RANGE)
        # Over the room's air as a whole, which the network gives a pull of 1, the units start well ahead.
        log_share = np.log(flows.share * (2 * flows.share.shape[1]))
        encoded = (inside - self.centre) * self.gain, log_share, flows.offset_k / scale, scale
        beyond = (np.abs(raw - inside) * self.gain).max(axis=1)
        return Encoded._make(np.ascontiguousarray(values.T, np.float32) for values in encoded), beyond

    def batch(self, encoded: Encoded) -> Batch:
        features, log_share, offset_k, _ = encoded
        trunk = (len(features) + len(log_share)) // 2 + 1  # all but the fans and the loads
        return Batch(
            features[:trunk], log_share[self.near_units], offset_k[self.near_units], features[self.near_features]
        )


def linear_reach(flows: Flows, above_k: Array) -> Array:
    """Units × inlets: about how much of each inlet's air is each unit's."""
    fans = np.log(flows.fan_pct)
    terms = np.hstack([flows.offset_k, fans - fans.mean(axis=0), flows.load_kw / flows.load_kw.mean() - 1])
    known_k = np.nan_to_num(above_k - np.nanmean(above_k, axis=0))
    terms -= terms.mean(axis=0)
    slopes = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T @ known_k)
    units = flows.share.shape[1]
    return np.asarray(slopes[:units] + 1 / units).clip(0.1 / units, 1)


def _least_spreads(flows: Flows) -> tuple[float, ...]:
    """A feature that hardly moved is mostly its meter's noise, and must not be magnified."""
    return 0.1, 0.1, 0.03, 0.5, 0.05 / flows.rack_kw.shape[1], 0.1, 0.05 * float(flows.rack_kw.mean())


def _own_racks(columns: Columns) -> NDArray[np.intp]:
    places = {rack: place for place, rack in enumerate(columns.racks)}
    evenly = np.arange(len(columns.inlets)) * len(places) // len(columns.inlets)
    return np.array(
        [places.get(name.rpartition("_inlet")[0], at) for name, at in zip(columns.inlets, evenly, strict=True)]
    )
