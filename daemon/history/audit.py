"""The audit trail alone, for writes made when the site file may be broken."""

from pathlib import Path

from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.writer import History


def auditing(state_dir: Path) -> History:
    """An async context manager that gives an observer."""
    return History(Recorder(state_dir))
