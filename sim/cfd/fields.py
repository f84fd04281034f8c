"""A case's boundary conditions, and the still air that it starts from."""

from pathlib import Path

import numpy as np

from coolward.plugins import Array
from coolward.plugins.physics import AIR_KJ_PER_M3K
from coolward.sim.cfd.foam_files import Entries, listed, vector, write
from coolward.sim.cfd.mesh import Mesh
from coolward.sim.hall.floor import RACK_RISE_K

ZERO_C_K = 273.15
INTENSITY, EDDY_M, C_MU = 0.1, 0.1, 0.09  # the turbulence of the air that racks and units blow

_PORTS, _INTAKES = '"(front|rear|supply|return).*"', '"(front|return).*"'
_FREE = {"type": "zeroGradient"}
_DIMENSIONS = {
    "U": "0 1 -1 0",
    "p_rgh": "0 2 -2 0",
    "T": "0 0 0 1",
    "k": "0 2 -2 0",
    "epsilon": "0 2 -3 0",
    "nut": "0 2 -1 0",
    "alphat": "0 2 -1 0",
}


def write_fields(mesh: Mesh, case: Path, supply_c: Array, unit_m3s: Array, rack_kw: Array) -> None:
    plenum_k = supply_c @ unit_m3s / unit_m3s.sum() + ZERO_C_K
    room_k = plenum_k + rack_kw.sum() / (AIR_KJ_PER_M3K * unit_m3s.sum())
    boundaries = _surfaces(mesh.room.tiles.open_pct / 100)

    def blow(outlet: str, intake: str, velocity: Array, temperature: Entries) -> None:
        energy = 1.5 * (INTENSITY * max(float(np.abs(velocity).max()), 0.01)) ** 2
        boundaries["U"][outlet] = boundaries["U"][intake] = _fixed(vector(velocity))
        boundaries["T"][outlet] = temperature
        boundaries["k"][outlet] = _fixed(energy)
        boundaries["epsilon"][outlet] = _fixed(C_MU**0.75 * energy**1.5 / EDDY_M)

    for rack, (row, _) in enumerate(mesh.room.racks):
        speed = rack_kw[rack] / (AIR_KJ_PER_M3K * RACK_RISE_K * mesh.area_m2(f"front{rack}"))
        heated = {"outlets": {f"front{rack}": {"fraction": 1, "offset": RACK_RISE_K}}}
        exhaust = {**_typed("outletMappedUniformInlet", room_k), **heated}
        blow(f"rear{rack}", f"front{rack}", -row.front * speed * np.eye(3)[row.axis], exhaust)
    for unit, flow_m3s in enumerate(unit_m3s):
        down = np.array([0, 0, -flow_m3s / mesh.area_m2(f"supply{unit}")])
        blow(f"supply{unit}", f"return{unit}", down, _fixed(supply_c[unit] + ZERO_C_K))

    air_k = np.where(mesh.cell_m[:, 2] < 0, plenum_k, room_k).round(3)
    still = {"U": "(0 0 0)", "p_rgh": 0, "k": 0.05, "epsilon": 0.01, "nut": 0.02, "alphat": 0.02}
    inside = {field: f"uniform {value}" for field, value in still.items()}
    inside["T"] = f"nonuniform List<scalar> {listed(air_k.tolist())}"
    for field, dimensions in _DIMENSIONS.items():
        entries = {
            "dimensions": f"[{dimensions} 0 0 0]",
            "internalField": inside[field],
            "boundaryField": {'"tile.*"': {"type": "cyclic"}, **boundaries[field]},
        }
        write(case / "0" / field, entries, "volVectorField" if field == "U" else "volScalarField")


def _surfaces(open_share: float) -> dict[str, dict[str, Entries]]:
    """The conditions that no setting changes."""
    shut = 1 - open_share
    loss = (1 + 0.5 * shut**0.75 + 1.414 * shut**0.375) / open_share**2  # of a perforated plate, on its face velocity
    tile = {
        **_typed("porousBafflePressure", 0),
        **{"patchType": "cyclic", "D": 0, "I": loss, "length": 1},
        **{"uniformJump": "false", "relax": 0.05, "jump": "uniform 0", "jump0": "uniform 0"},
    }
    # In a sealed room, a reference cell gathers the pressure's whole residual and the run diverges. A wall that all
    # but has zero gradient fixes the level instead.
    sealed = {
        **_typed("mixed", 0),
        "refValue": "uniform 0",
        "refGradient": "uniform 0",
        "valueFraction": "uniform 1e-9",
    }
    forced = {**_typed("fixedFluxPressure", 0), "rho": "rhok"}
    return {
        "U": {"walls": {"type": "noSlip"}},
        "p_rgh": {"walls": sealed, _PORTS: forced, "tileBelow": tile, "tileAbove": tile},
        "T": {"walls": _FREE, _INTAKES: _FREE},
        "k": {"walls": _typed("kqRWallFunction", 0.01), _INTAKES: _FREE},
        "epsilon": {"walls": _typed("epsilonWallFunction", 0.01), _INTAKES: _FREE},
        "nut": {"walls": _typed("nutkWallFunction", 0.01), _PORTS: _typed("calculated", 0)},
        "alphat": {"walls": _fixed(0), _PORTS: _fixed(0)},  # or heat would diffuse in through the ports
    }


def _typed(kind: str, value: object) -> Entries:
    return {"type": kind, "value": f"uniform {value}"}


def _fixed(value: object) -> Entries:
    return _typed("fixedValue", value)
