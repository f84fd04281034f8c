"""Reads an agent's secrets into the tables that pysnmp's engines work from. No message quotes the file."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml
from pysnmp.entity import config
from pysnmp.entity.engine import SnmpEngine
from pysnmp.proto.rfc3412 import MsgAndPduDispatcher
from pysnmp.smi.builder import MibBuilder
from pysnmp.smi.instrum import MibInstrumController

from coolward.drivers.common.reasons import reason
from coolward.drivers.snmp.config import Auth, Privacy, SnmpDevice
from coolward.plugins import DeviceError

TARGET = "agent"  # the name of the one row in each table

_AUTH: dict[Auth, Any] = {
    "MD5": config.USM_AUTH_HMAC96_MD5,
    "SHA": config.USM_AUTH_HMAC96_SHA,
    "SHA-224": config.USM_AUTH_HMAC128_SHA224,
    "SHA-256": config.USM_AUTH_HMAC192_SHA256,
    "SHA-384": config.USM_AUTH_HMAC256_SHA384,
    "SHA-512": config.USM_AUTH_HMAC384_SHA512,
}
_PRIVACY: dict[Privacy, Any] = {
    "DES": config.USM_PRIV_CBC56_DES,
    "AES": config.USM_PRIV_CFB128_AES,
    "AES-192": config.USM_PRIV_CFB192_AES_BLUMENTHAL,
    "AES-256": config.USM_PRIV_CFB256_AES_BLUMENTHAL,
    "AES-192-C": config.USM_PRIV_CFB192_AES,
    "AES-256-C": config.USM_PRIV_CFB256_AES,
}
_LONGEST = {"user": 32, "community": 1024, "auth_password": 1024, "privacy_password": 1024}  # bytes
_COUNTERS = "__SNMPv2-MIB", "__SNMP-MPD-MIB", "__SNMP-USER-BASED-SM-MIB"  # or the first reply would load them

# Tables take 70 ms and a megabyte. So they are built off the event loop, and agents with the same secrets share them.
_builder = ThreadPoolExecutor(1, "snmp")  # pysnmp's loading of MIBs is not thread-safe
_built: dict[object, MibInstrumController] = {}


class _Mibs(MibBuilder):  # type: ignore[misc]
    def load_module(self, name: str, **context: Any) -> Any:
        """pysnmp would compile a loaded module again for each new engine."""
        return self if name in self.mibSymbols else super().load_module(name, **context)


async def load_tables(device: SnmpDevice) -> MibInstrumController:
    return await asyncio.get_running_loop().run_in_executor(_builder, _tables, device)


def new_engine(tables: MibInstrumController) -> SnmpEngine:
    return SnmpEngine(msgAndPduDsp=MsgAndPduDispatcher(tables))


def _tables(device: SnmpDevice) -> MibInstrumController:
    keys = ("user", "auth_password", "privacy_password") if device.version == "3" else ("community",)
    secrets = _read(device.credentials, *keys)
    identity = device.auth, device.privacy, *secrets
    if tables := _built.get(identity):
        return tables
    tables = MibInstrumController(_Mibs().load_modules(*_COUNTERS))
    engine = new_engine(tables)
    if device.version == "3":
        user, auth, privacy = secrets
        # pysnmp refuses fewer than 8 bytes, which some agents allow. A repeated password gives the same key (RFC 3414).
        config.add_v3_user(engine, user, _AUTH[device.auth], auth * 8, _PRIVACY[device.privacy], privacy * 8)
        config.add_target_parameters(engine, TARGET, user, "authPriv")
    else:
        config.add_v1_system(engine, TARGET, *secrets)
        config.add_target_parameters(engine, TARGET, TARGET, "noAuthNoPriv", mpModel=1)
    # Nothing goes to this address: each agent's own channel carries the messages, and repeats them.
    config.add_target_address(engine, TARGET, config.SNMP_UDP_DOMAIN, ("127.0.0.1", 0), TARGET, retryCount=0)
    _built[identity] = tables
    gc.collect()
    gc.freeze()  # they are kept for good, and a full collection over 200 of them would stall the loop for 0.4 s
    return tables


def _read(path: Path, *keys: str) -> list[bytes]:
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
    for key in keys:  # pysnmp's own refusal would quote the secret
        if len(found[key].encode()) > _LONGEST[key]:
            raise DeviceError(f"the {key} in {path} is longer than {_LONGEST[key]} bytes")
    return [found[key].encode() for key in keys]
