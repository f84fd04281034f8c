"""A decision in the operator's terms."""

from typing import Any

import numpy as np

from coolward.plugins import Array, Mask, Site
from coolward.plugins.learning import LearningReport
from coolward.policies.mpc.model.identifier import Identifier

_BINDING_K = 0.15  # a rack with less slack than this is reported as a binding constraint
_RACKS_IN_REASON, _RACKS_IN_DETAILS = 3, 20
_UNITS_SHOWN, _LEAST_SHARE_SHOWN = 4, 0.05
_GUESSED_ABOVE = 0.5  # only a rack that is new to the model is more uncertain


def binding_racks(site: Site, slack_k: Array) -> list[str]:
    return [site.racks[rack].name for rack in np.argsort(slack_k)[:_RACKS_IN_DETAILS] if slack_k[rack] < _BINDING_K]


def reason(doing: str, binding: list[str], saving_kw: float) -> str:
    more = f" and {len(binding) - _RACKS_IN_REASON} more" if len(binding) > _RACKS_IN_REASON else ""
    bound = f"limited by {', '.join(binding[:_RACKS_IN_REASON])}{more}" if binding else "no rack is near its limit"
    return f"{doing}: {bound}; predicted saving {saving_kw:.1f} kW against the fallbacks"


def details(site: Site, identifier: Identifier, reserved: Mask, unprotected: Mask) -> dict[str, Any]:
    mixture, residual_k = identifier.model.mixture, identifier.residual_k[identifier.residual_k > 0]
    strongest = np.argsort(-mixture, axis=1)[:, :_UNITS_SHOWN]
    shares = np.take_along_axis(mixture, strongest, 1).round(2)
    report = LearningReport(
        influence={
            rack.name: {site.cracs[u].name: share for u, share in zip(*row, strict=True) if share >= _LEAST_SHARE_SHOWN}
            for rack, *row in zip(site.racks, strongest.tolist(), shares.tolist(), strict=True)
        },
        model_error_k=round(float(np.sqrt(np.mean(residual_k**2))), 2) if residual_k.size else None,
        unsure_racks=int(np.count_nonzero(identifier.uncertainty)),
        unprotected_racks=[site.racks[rack].name for rack in np.flatnonzero(unprotected)],
    )
    named = {"reserve_racks": reserved, "guessed_racks": identifier.uncertainty > _GUESSED_ABOVE}
    return vars(report) | {key: [site.racks[rack].name for rack in np.flatnonzero(own)] for key, own in named.items()}
