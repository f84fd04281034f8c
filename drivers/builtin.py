"""The built-in drivers and device profiles, registered as any plugin is."""

from pathlib import Path

from coolward.plugins import Command, hookimpl


@hookimpl
def coolward_drivers() -> dict[str, str]:
    return {
        "modbus": "coolward.drivers.modbus.driver:ModbusDriver",
        "opcua": "coolward.drivers.opcua.driver:OpcUaDriver",
        "bacnet": "coolward.drivers.bacnet.driver:BacnetDriver",
        "snmp": "coolward.drivers.snmp.driver:SnmpDriver",
        "sim": "coolward.drivers.simulated:SimulatedDriver",
    }


@hookimpl
def coolward_profiles() -> dict[str, Path]:
    return {path.stem: path for path in (Path(__file__).parent / "profiles").glob("*.yaml")}


@hookimpl
def coolward_commands() -> dict[str, Command]:
    summary = "Serve a simulated room on loopback, over real protocols"
    return {"sim serve": Command(summary, "coolward.drivers.serve.command")}
