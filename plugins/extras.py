"""What to say when the libraries of an optional extra are not installed."""

import sys
from importlib.util import find_spec

from coolward.plugins.errors import CoolwardError


class MissingExtraError(CoolwardError, ImportError):
    """As an `ImportError`, it marks a plugin that cannot load."""


def require(extra: str, *libraries: str, needed_by: str = "it") -> None:
    if not all(map(find_spec, libraries)):
        raise MissingExtraError(
            f"{needed_by} needs the {extra} extra. "
            f"In coolward's checkout, run `{sys.executable} -m pip install '.[{extra}]'`. "
            f"For a wheel or a git URL, install 'FILE.whl[{extra}]' or 'coolward[{extra}] @ git+URL'."
        )
