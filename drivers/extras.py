"""What to say when a driver's library, an optional extra, is not installed."""

import importlib.util
import sys


def require(library: str, extra: str) -> None:
    if importlib.util.find_spec(library) is None:
        raise ImportError(
            f"it needs the {extra} extra. In coolward's checkout, run `{sys.executable} -m pip install '.[{extra}]'`. "
            f"For a wheel or a git URL, install 'FILE.whl[{extra}]' or 'coolward[{extra}] @ git+URL'."
        )
