"""The default model: each inlet is a mixture of the units' supply air, plus a rise that grows with load over flow."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coolward.plugins import Array, Columns, Conditions, Prediction, Samples
from coolward.sim.models import mixing_fit
from coolward.sim.models.bound import Bound
from coolward.sim.models.envelope import Envelope, flatten, held_out, parts, usable
from coolward.sim.models.flows import Encoded, Encoder, Flows, linear_reach
from coolward.sim.models.mixing import Weights, forward
from coolward.sim.models.moisture import Moisture
from coolward.sim.models.packing import Arrays, pack, unpack

# The work of a fit follows from the size of its data alone, so that the same data and seed give the same model.
PASSES = 200  # over the data, by each network
STEPS = (400, 1800)  # the fewest and the most
BATCH_READINGS, BATCH_CASES = 16_000, (32, 256)
MOST_MEMBERS = 6
ENSEMBLE_STEPS = 9000
ENSEMBLE_INLETS = 600  # members × inlets: every member costs each prediction its time
GOOD_ENOUGH_K = 0.15  # a network this close to a sensor's own noise needs no others
CHUNK_READINGS = 50_000  # a larger prediction is made in parts that fit the processor's cache


class Blindness(NamedTuple):
    """How far the prediction moves, squared, when all the fans' speeds or all the loads are unknown."""

    fans_k2: Array
    loads_k2: Array


@dataclass(eq=False)
class PhysicalModel:
    """The default: small networks that mix the supplies and add the racks' heat, with a bound for each reading."""

    columns: Columns
    envelope: Envelope
    encoder: Encoder
    members: Weights
    bound: Bound
    blindness: Blindness
    moisture: Moisture | None

    @classmethod
    def fit(cls, samples: Samples, seed: int, most_members: int = MOST_MEMBERS) -> Self:
        samples = usable(samples)
        columns, (cases, inlets) = samples.columns, samples.inlet_c.shape
        envelope = Envelope.around(inputs := flatten(columns, samples.conditions))
        flows = Flows.of(columns, inputs := envelope.fill(inputs))
        above_k = samples.inlet_c - flows.mixed_c
        reach = linear_reach(flows, above_k)
        encoder = Encoder.fit(columns, flows, reach)
        encoded, _ = encoder.encode(flows)
        targets_k = np.ascontiguousarray(above_k.T, np.float32)

        batch = int(np.clip(BATCH_READINGS // inlets, *BATCH_CASES))
        steps = int(np.clip(PASSES * cases // BATCH_CASES[1], *STEPS))
        count = max(1, min(most_members, ENSEMBLE_STEPS // steps, ENSEMBLE_INLETS // inlets))
        members, rise_k, error_k = [], np.zeros_like(above_k), np.full_like(above_k, np.nan)
        for turn, rng in enumerate(np.random.default_rng(seed).spawn(count)):
            unseen = held_out(cases, turn)
            member = mixing_fit.initial(encoder, encoded, targets_k, reach, rng)
            plan = rng.choice(np.flatnonzero(~unseen), (steps, batch))
            mixing_fit.train(member, encoder, encoded, targets_k, plan, rng)
            members.append(member)
            guess_k, rise_k[unseen] = _run(_stacked([member]), encoder, encoded.take(np.flatnonzero(unseen)))
            error_k[unseen] = guess_k - above_k[unseen]
            if np.nanmean(error_k**2) < GOOD_ENOUGH_K**2:
                break

        tested = np.isfinite(error_k).any(axis=1)
        bound = Bound.fit(Flows._make(values[tested] for values in flows), rise_k[tested], error_k[tested])
        moisture = None
        if samples.inlet_humidity_pct is not None:
            moisture = Moisture.fit(flows, parts(columns, inputs)[2], samples.inlet_c, samples.inlet_humidity_pct)
        model = cls(columns, envelope, encoder, _stacked(members), bound, Blindness(*np.zeros((2, inlets))), moisture)
        return replace(model, blindness=model._blindness(inputs[tested]))

    @classmethod
    def restore(cls, columns: Columns, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(
            columns,
            unpack(Envelope, arrays),
            unpack(Encoder, arrays),
            unpack(Weights, arrays),
            unpack(Bound, arrays),
            unpack(Blindness, arrays),
            unpack(Moisture, arrays) if "Moisture.slopes" in arrays else None,
        )

    def arrays(self) -> Arrays:
        always = pack(self.envelope, self.encoder, self.members, self.bound, self.blindness)
        return always | (pack(self.moisture) if self.moisture else {})

    def predict(self, conditions: Conditions) -> Prediction:
        given = flatten(self.columns, conditions)
        flows = Flows.of(self.columns, inputs := self.envelope.fill(given))
        encoded, beyond = self.encoder.encode(flows)
        above_k, rise_k = _run(self.members, self.encoder, encoded)
        inlet_c = flows.mixed_c + above_k
        bound_k = self.bound.of(flows, rise_k) * (1 + beyond[:, None])
        outside = (beyond > 0) | self.envelope.outside(given)
        if (missing := self.envelope.missing(given)).any():
            supplies, fans, _, loads = (
                part.mean(axis=1, keepdims=True) for part in parts(self.columns, missing.astype(float))
            )
            bound_k = np.sqrt(bound_k**2 + fans * self.blindness.fans_k2 + loads * self.blindness.loads_k2)
            outside |= supplies[:, 0] > 0
        if self.moisture is None:
            return Prediction(inlet_c, bound_k, outside)
        humidity_pct = self.moisture.humidity_pct(flows, parts(self.columns, inputs)[2], inlet_c)
        return Prediction(inlet_c, bound_k, outside, humidity_pct)

    def _blindness(self, inputs: Array) -> Blindness:
        supply_c, fan_pct, _, rack_kw = parts(self.columns, inputs)
        seeing_c = self.predict(Conditions(supply_c, fan_pct, rack_kw)).inlet_c
        blind = Conditions(supply_c, None, rack_kw), Conditions(supply_c, fan_pct, None)
        return Blindness._make(4 * ((self.predict(each).inlet_c - seeing_c) ** 2).mean(axis=0) for each in blind)


def _stacked(members: list[Weights]) -> Weights:
    return Weights._make(map(np.stack, zip(*members, strict=True)))


def _run(members: Weights, encoder: Encoder, encoded: Encoded) -> tuple[Array, Array]:
    """The members' mean of each inlet less the mixed supply, and of its rise: cases × inlets."""
    count, inlets = members.local.shape[:2]
    above_k, rise_k = np.empty((2, encoded.scale.shape[1], inlets))
    chunk = max(16, CHUNK_READINGS // (count * inlets))
    for start in range(0, len(above_k), chunk):
        cases = slice(start, start + chunk)
        done = forward(members, encoder.batch(encoded.take(cases)))
        above_k[cases], rise_k[cases] = done.above_k.sum(axis=0).T, done.rise_k.sum(axis=0).T
    scale = encoded.scale.T / count
    return above_k * scale, rise_k * scale
