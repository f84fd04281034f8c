"""Reads an agent's secrets. No message quotes the file."""

from pathlib import Path

import yaml

from coolward.drivers.reasons import reason
from coolward.plugins import DeviceError


def read_secrets(path: Path, *keys: str) -> list[bytes]:
    try:
        # This loader leaves every value as it was typed: 0123 and `no` are passwords too.
        found = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise DeviceError(f"cannot read {path}: {reason(error)}") from error
    except yaml.YAMLError:
        found = None
    if not isinstance(found, dict) or not all(isinstance(found.get(key), str) and found[key] for key in keys):
        lines = ", ".join(f"`{key}: '…'`" for key in keys)
        raise DeviceError(f"{path} should have, each on a line of its own, {lines}")
    return [found[key].encode() for key in keys]
