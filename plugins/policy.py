"""The policy contract."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from coolward.plugins.errors import CoolwardError
from coolward.plugins.model import ThermalModel
from coolward.plugins.site import Site
from coolward.plugins.snapshot import Setpoints, Snapshot

OptionsT = TypeVar("OptionsT")


@dataclass(frozen=True)
class PolicyContext(Generic[OptionsT]):
    site: Site
    options: OptionsT  # an instance of the policy's `Options` class or, if it has none, a dict
    model: ThermalModel | None = None
    state_dir: Path | None = None  # for what the policy keeps across restarts; None in a simulation
    truth: Any = None  # the simulation itself, only for a policy whose class sets `sees_truth = True`

    def require_model(self) -> ThermalModel:
        if self.model is None:
            raise CoolwardError(
                "it needs a thermal model, and the site has none. Fit one with `coolward model fit` and name it "
                "under `model:`, or choose mpc or trim-respond, which need none."
            )
        return self.model


class Policy(Protocol):
    """docs/develop/plugins.md lists what its class may declare. A `CoolwardError` in `__init__` stops start-up."""

    def __init__(self, context: PolicyContext[Any]) -> None: ...

    def propose(self, snapshot: Snapshot) -> Setpoints: ...
