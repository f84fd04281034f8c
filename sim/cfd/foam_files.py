"""OpenFOAM's file syntax."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from coolward.sim.cfd.mesh import Mesh

Entries = Mapping[str, object]

_PATCH_TYPES: Mapping[str, Entries] = {
    "walls": {"type": "wall"},
    "tileBelow": {"type": "cyclic", "neighbourPatch": "tileAbove"},
    "tileAbove": {"type": "cyclic", "neighbourPatch": "tileBelow"},
}


def write(path: Path, content: Entries | str, kind: str = "dictionary") -> None:
    header = {"FoamFile": {"version": 2.0, "format": "ascii", "class": kind, "object": path.name}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_entries(header) + (content if isinstance(content, str) else _entries(content)))


def listed(items: Iterable[object]) -> str:
    lines = [str(item) for item in items]
    return "\n".join([str(len(lines)), "(", *lines, ")"])


def vector(components: Iterable[float]) -> str:
    return "({:.15g} {:.15g} {:.15g})".format(*components)


def write_mesh(mesh: Mesh, case: Path) -> None:
    folder = case / "constant" / "polyMesh"
    write(folder / "points", listed(map(vector, mesh.point_m.tolist())), "vectorField")
    write(folder / "faces", listed(f"4({a} {b} {c} {d})" for a, b, c, d in mesh.corners.tolist()), "faceList")
    write(folder / "owner", listed(mesh.owner.tolist()), "labelList")
    write(folder / "neighbour", listed(mesh.neighbour.tolist()), "labelList")
    patches = (
        {name: {"type": "patch", **_PATCH_TYPES.get(name, {}), "nFaces": at.stop - at.start, "startFace": at.start}}
        for name, at in mesh.faces.items()
    )
    write(folder / "boundary", listed(map(_entries, patches)), "polyBoundaryMesh")


def _entries(entries: Entries, indent: str = "") -> str:
    return "".join(
        f"{indent}{key}\n{indent}{{\n{_entries(value, indent + '    ')}{indent}}}\n"
        if isinstance(value, Mapping)
        else f"{indent}{key} {value};\n"
        for key, value in entries.items()
    )
