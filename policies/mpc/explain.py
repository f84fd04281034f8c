"""A decision in the operator's terms."""

from typing import Any

import numpy as np

from coolward.plugins import Array, Mask, Site
from coolward.policies.mpc.knowledge import Knowledge

_BINDING_K = 0.15  # a rack that a plan leaves this near its limit holds the plan back
_NAMED = 3  # racks in a reason
_LISTED = 20  # racks in the details
_UNITS_SHOWN, _LEAST_SHARE = 4, 0.05


def binding_racks(site: Site, spare_k: Array) -> list[str]:
    return [site.racks[rack].name for rack in np.argsort(spare_k)[:_LISTED] if spare_k[rack] < _BINDING_K]


def reason(doing: str, binding: list[str], saving_kw: float) -> str:
    more = f" and {len(binding) - _NAMED} more" if len(binding) > _NAMED else ""
    bound = f"limited by {', '.join(binding[:_NAMED])}{more}" if binding else "no rack is near its limit"
    return f"{doing}: {bound}; predicted saving {saving_kw:.1f} kW against the fallbacks"


def details(site: Site, known: Knowledge, reserved: Mask, unprotected: Mask) -> dict[str, Any]:
    shares = known.response.mixture
    strongest = np.argsort(-shares, axis=1)[:, :_UNITS_SHOWN]
    units = [crac.name for crac in site.cracs]
    errors_k = known.error_k[known.error_k > 0]
    return {
        "model_error_k": round(float(np.sqrt(np.mean(errors_k**2))), 2) if errors_k.size else None,
        "unsure_racks": int(np.count_nonzero(known.doubt)),
        "reserve_racks": [site.racks[rack].name for rack in np.flatnonzero(reserved)],
        "unprotected_racks": [site.racks[rack].name for rack in np.flatnonzero(unprotected)],
        "influence": {
            rack.name: {units[unit]: share for unit, share in zip(*shown, strict=True) if share >= _LEAST_SHARE}
            for rack, *shown in zip(
                site.racks, strongest.tolist(), np.take_along_axis(shares, strongest, 1).round(2).tolist(), strict=True
            )
        },
    }
