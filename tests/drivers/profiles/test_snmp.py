"""`coolward check` on racks that name a profile, against an agent that holds what each MIB describes."""

import json

import pytest

from coolward.daemon.cli import main
from support.snmpd import Snmpd

APC, SENTRY, GEIST = "1.3.6.1.4.1.318.1.1.26", "1.3.6.1.4.1.1718.3", "1.3.6.1.4.1.21239.5.1"
OBJECTS = {
    f"{APC}.4.3.1.5.1": 742,
    **{f"{APC}.10.2.2.1.{column}.1": value for column, value in {6: 2, 7: 707, 8: 215, 10: 41}.items()},
    f"{SENTRY}.1.6.0": 7420,
    **{f"{SENTRY}.2.5.1.{column}.1.1": value for column, value in {5: 4, 6: 215, 9: 0, 10: 41, 13: 0}.items()},
    f"{GEIST}.1.7.0": 1,
    **{f"{GEIST}.2.1.{column}.1": value for column, value in {4: 1, 5: 215, 6: 41}.items()},
}
LOST_OR_IN_FAHRENHEIT = {f"{APC}.10.2.2.1.6.1": 3, f"{SENTRY}.2.5.1.5.1.1": 6, f"{GEIST}.1.7.0": 0}
RACKS = {
    name: {"device": "pdu", "profile": name} for name in ("apc-rack-pdu", "servertech-sentry3", "geist-watchdog-100")
}


@pytest.mark.parametrize(("changes", "status", "inlet_c"), [({}, 0, 21.5), (LOST_OR_IN_FAHRENHEIT, 1, None)])
def test_profiles(tmp_path, serve, capsys, changes, status, inlet_c):
    units = serve()
    units.set("holding", 0, 18, 28)
    setpoint = {"holding": 0, "min_c": 16, "max_c": 24, "fallback_c": 18}
    unit = {"device": "units", "supply": {"holding": 0}, "return": {"holding": 1}, "supply_setpoint": setpoint}
    with Snmpd(tmp_path, OBJECTS | changes) as agent:
        devices = {"pdu": agent.v3(), "units": units.device()}
        site = tmp_path / "site.yaml"
        site.write_text(json.dumps({"name": "hall", "devices": devices, "cracs": {"c1": unit}, "racks": RACKS}))
        assert main(["check", "-c", str(site), "--json"]) == status
        assert json.loads(capsys.readouterr().out)["inlet_c"] == {name: [inlet_c] for name in RACKS}
        main(["check", "-c", str(site)])
    shown = capsys.readouterr().out
    assert (shown.count("7.42 kW"), shown.count("41 %")) == (2, 2 if changes else 3)
