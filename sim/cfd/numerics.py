"""How a case is solved: steady Boussinesq flow, with k-epsilon and its buoyancy terms, and upwind differences."""

from pathlib import Path

from coolward.sim.cfd.foam_files import Entries, listed, vector, write
from coolward.sim.cfd.mesh import Mesh

SOLVER = "buoyantBoussinesqSimpleFoam"
EXPANSION_PER_K = 3.3e-3

_DICTIONARIES: dict[str, Entries] = {
    "constant/transportProperties": {
        "transportModel": "Newtonian",
        "nu": 1.55e-5,
        "beta": EXPANSION_PER_K,
        "TRef": 303.15,
        "Pr": 0.71,
        "Prt": 0.85,
    },
    "constant/turbulenceProperties": {"simulationType": "RAS", "RAS": {"RASModel": "kEpsilon", "turbulence": "on"}},
    "constant/fvOptions": {"buoyancy": {"type": "buoyancyTurbSource", "selectionMode": "all", "beta": EXPANSION_PER_K}},
    "system/fvSchemes": {
        "ddtSchemes": {"default": "steadyState"},
        "gradSchemes": {"default": "Gauss linear"},
        "divSchemes": {"default": "bounded Gauss upwind", "div((nuEff*dev2(T(grad(U)))))": "Gauss linear"},
        "laplacianSchemes": {"default": "Gauss linear orthogonal"},
        "interpolationSchemes": {"default": "linear"},
        "snGradSchemes": {"default": "orthogonal"},
    },
    "system/fvSolution": {
        "solvers": {
            "p_rgh": {"solver": "PCG", "preconditioner": "DIC", "tolerance": 1e-8, "relTol": 0.05},
            "T": {"solver": "PBiCGStab", "preconditioner": "DILU", "tolerance": 1e-9, "relTol": 0.1},
            '"(U|k|epsilon)"': {
                "solver": "smoothSolver",
                "smoother": "symGaussSeidel",
                "tolerance": 1e-9,
                "relTol": 0.1,
                "maxIter": 3,
            },
        },
        # The solver asks for a reference cell, and never uses it: see the walls' pressure in fields.py.
        "SIMPLE": {"nNonOrthogonalCorrectors": 0, "pRefCell": 0, "pRefValue": 0},
        "relaxationFactors": {"fields": {"p_rgh": 0.3}, "equations": {"U": 0.8, "T": 0.99, '"(k|epsilon)"': 0.8}},
    },
}


def write_numerics(case: Path) -> None:
    for name, entries in _DICTIONARIES.items():
        write(case / name, entries)
    gravity = {"dimensions": "[0 1 -2 0 0 0 0]", "value": "(0 0 -9.81)"}
    write(case / "constant/g", gravity, "uniformDimensionedVectorField")


def write_run(mesh: Mesh, case: Path, start: int, end: int) -> None:
    """The solver is to take the case from one iteration to another, and log the sensors' cells on the way."""
    probes = {
        "type": "probes",
        "libs": "(sampling)",
        "writeControl": "timeStep",
        "writeInterval": 5,
        "fields": "(T)",
        "probeLocations": listed(map(vector, mesh.probe_m.tolist())),
    }
    control = {
        "application": SOLVER,
        "startFrom": "startTime",
        "startTime": start,
        "stopAt": "endTime",
        "endTime": end,
        "deltaT": 1,
        "writeControl": "timeStep",
        "writeInterval": end,
        "writeFormat": "ascii",
        "writePrecision": 8,
        "runTimeModifiable": "false",
        "functions": {"probes": probes},
    }
    write(case / "system/controlDict", control)
