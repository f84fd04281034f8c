"""What a policy that learns the hall tells the operator, in `Setpoints.details`."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LearningReport:
    """Each field is a key of `details`. `coolward learn` prints them once the key `learning_pct` has reached 100."""

    influence: dict[str, dict[str, float]] = field(default_factory=dict)  # by rack, each unit's share of its air
    model_error_k: float | None = None  # root mean square; None until it is known
    unsure_racks: int = 0  # how many are new to the model, or have just changed
    unprotected_racks: list[str] = field(default_factory=list)  # too hot after the loss of a unit, whatever is done
