"""The site file's keys for the operator's side."""

from pydantic import Field

from coolward.plugins import Options


class Http(Options):
    listen: str = "127.0.0.1:8750"


class Trial(Options):
    """Alternates the policy with the site's baseline, its fallback setpoints, in randomised blocks."""

    block_hours: float = Field(12, gt=0, description="the length of one block")
    seed: int = Field(0, description="fixes the order of the blocks")


class OperatorSettings(Options):
    http: Http = Field(default_factory=Http)
    trial: Trial | None = None
