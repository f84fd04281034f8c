"""A trained agent: an ONNX network whose metadata says what it was trained for."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from coolward.plugins import Array, CoolwardError, Options, Site
from coolward.plugins.onnx_session import open_session

SHIPPED = Path(__file__).parent / "agents"
FORMAT = "1"
FORMAT_KEY, CARD_KEY = "coolward.format", "coolward.agent"
INPUT = "state"
_MOST_BYTES = 64 * 2**20  # an agent for 2,000 racks has 1 MiB


class TrainingRoom(Options):
    """The names and limits that an agent is bound to, in the order of its state."""

    racks: tuple[str, ...]
    cracs: tuple[str, ...]
    redlines_c: tuple[float, ...]
    setpoint_ranges_c: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, site: Site) -> Self:
        return cls(
            racks=tuple(rack.name for rack in site.racks),
            cracs=tuple(crac.name for crac in site.cracs),
            redlines_c=tuple(rack.redline_c for rack in site.racks),
            setpoint_ranges_c=tuple((crac.temperature.low, crac.temperature.high) for crac in site.cracs),
        )

    def difference(self, other: Self) -> str | None:
        """The first way in which `other`, a site, is not this room."""
        for what, ours, theirs in (("rack", self.racks, other.racks), ("unit", self.cracs, other.cracs)):
            if len(ours) != len(theirs):
                return f"it knows {len(ours)} {what}s, and the site has {len(theirs)}"
        for what, owners, ours_, theirs_ in (
            ("rack", range(1, len(self.racks) + 1), self.racks, other.racks),
            ("unit", range(1, len(self.cracs) + 1), self.cracs, other.cracs),
            ("the redline of", self.racks, self.redlines_c, other.redlines_c),
            ("the setpoint range of", self.cracs, self.setpoint_ranges_c, other.setpoint_ranges_c),
        ):
            for owner, known, found in zip(owners, ours_, theirs_, strict=True):
                if known != found:
                    return f"{what} {owner} was {known} in training, and is {found} here"
        return None


class Scaling(Options):
    centre: Array
    gain: Array

    def __call__(self, values: Array) -> Array:
        """What is not measured counts as usual, and nothing strays far beyond what training saw."""
        scaled: Array = np.clip((values - self.centre) * self.gain, -4, 4)
        scaled[np.isnan(scaled)] = 0
        return scaled


class Card(Options):
    policy: str
    command: str  # that made it, with the seed
    scaling: Scaling
    fan_pct: float  # the fixed speed that it was trained at
    room: TrainingRoom | None  # None: it fits any hall


class AgentFile:
    def __init__(self, path: Path) -> None:
        remedy = "Name a file that `coolward train` wrote."
        if not path.is_file():
            raise CoolwardError(f"the agent {path} does not exist. {remedy}")
        if path.stat().st_size > _MOST_BYTES:
            raise CoolwardError(f"{path} is larger than any agent, at over {_MOST_BYTES >> 20} MiB. {remedy}")
        content = path.read_bytes()
        try:
            self._session = open_session(content)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise CoolwardError(f"{path} is not an ONNX file, or is damaged. {remedy}") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        if (found := metadata.get(FORMAT_KEY, FORMAT)) != FORMAT:
            raise CoolwardError(f"{path} has format {found}, and this coolward reads {FORMAT}. Train it again.")
        try:
            self.card = Card.model_validate_json(metadata.get(CARD_KEY, ""))
        except ValidationError as error:
            raise CoolwardError(f"{path} holds a network, but not a coolward agent. {remedy}") from error

    def run(self, observations: Array) -> Any:
        return self._session.run(None, {INPUT: self.card.scaling(observations).astype(np.float32)})[0]


def open_agent(policy: str, path: Path | None, site: Site) -> AgentFile:
    """The shipped agent unless `path` is given. One that was made for another policy or site is refused."""
    file = AgentFile(path or SHIPPED / f"{policy}.onnx")
    if file.card.policy != policy:
        raise CoolwardError(f"{path} is an agent for {file.card.policy}. Choose that policy, or another file.")
    if file.card.room and (difference := file.card.room.difference(TrainingRoom.of(site))):
        raise CoolwardError(
            f"{path or 'the shipped agent, made for the room of the paper,'} does not fit this site: {difference}. "
            f"Train one with `coolward train {policy} -c SITE` (or `--room ROOM`), and name its file in the "
            "policy's option `agent`."
        )
    return file
