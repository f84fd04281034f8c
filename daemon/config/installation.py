"""All that a site file says: the hall, its wiring, and how the daemon runs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from coolward.daemon.config.operator_settings import OperatorSettings
from coolward.daemon.config.wiring import Wiring
from coolward.plugins import Site

Mode = Literal["shadow", "control"]

DEFAULT_POLICY = "mpc"
DEFAULT_STATE_DIR = Path("/var/lib/coolward")


class PolicyChoice(NamedTuple):
    """The options are as typed: the policy's own process validates them."""

    name: str
    options: dict[str, Any]
    folder: Path = Path()  # where a relative path among them starts

    def overridden(self, name: str, options: dict[str, Any]) -> "PolicyChoice":
        """Naming the site file's policy again keeps its options."""
        return PolicyChoice(name, self.options | options if name == self.name else options, self.folder)


class PointListRead(NamedTuple):
    file: Path
    rows_read: int
    lines_passed_over: tuple[int, ...]  # titles, units, repeated headers and totals
    sheets_passed_over: tuple[str, ...]
    rows_unused: int  # of those read

    def __str__(self) -> str:
        lines, sheets = self.lines_passed_over, ", ".join(self.sheets_passed_over)
        numbers = ", ".join(map(str, lines[:10])) + (" and more" if len(lines) > 10 else "")
        which = f" ({'lines' if len(lines) > 1 else 'line'} {numbers})" if lines else ""
        rows = f"{self.rows_read} {'rows' if self.rows_read > 1 else 'row'}"
        unused = f" ({self.rows_unused} marked unused)" if self.rows_unused else ""
        said = f"{self.file}: {rows} read{unused}, {len(lines)} passed over{which}."
        return f"{said} Sheets not read: {sheets}." if sheets else said


@dataclass(frozen=True)
class Installation:
    site: Site
    wiring: Wiring
    mode: Mode
    policy: PolicyChoice
    model: Path | None = None
    state_dir: Path | None = None  # None: nothing is stored
    operator: OperatorSettings = field(default_factory=OperatorSettings)
    simulated: str | None = None  # shown to people: the room and load of a dry run
    point_lists: tuple[PointListRead, ...] = field(default=(), compare=False)
    files: frozenset[Path] = field(default=frozenset(), compare=False)  # every path in the site file, as typed
