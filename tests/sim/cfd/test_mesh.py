import numpy as np
import pytest
import yaml

from coolward.plugins import CoolwardError
from coolward.sim.cfd.mesh import Mesh
from coolward.sim.room_file.load import PAPER_ROOM, load_room
from coolward.sim.room_file.schema import Room
from support.rooms import SMALL_ROOM

SMALL = Room(**yaml.safe_load(SMALL_ROOM))


def outward_m2(mesh):
    a, b, c, d = mesh.point_m[mesh.corners.T]
    return np.cross(c - a, d - b) / 2


def test_the_papers_room_has_the_mesh_of_its_data_set():
    assert len(Mesh(load_room(PAPER_ROOM)).cell_m) == 14_544


def test_every_cell_is_closed_and_its_faces_point_out_of_it():
    mesh = Mesh(SMALL)
    face_m2, sums = outward_m2(mesh), np.zeros_like(mesh.cell_m)
    np.add.at(sums, mesh.owner, face_m2)
    np.add.at(sums, mesh.neighbour, -face_m2[: len(mesh.neighbour)])
    assert abs(sums).max() < 1e-12
    out_m = mesh.point_m[mesh.corners].mean(axis=1) - mesh.cell_m[mesh.owner]
    assert (out_m * face_m2).sum(axis=1).min() > 0


@pytest.mark.parametrize(
    ("patch", "area_m2"),
    [
        ("front0", (0, -1.2, 0)),
        ("rear0", (0, 1.2, 0)),
        ("front4", (0, 1.08, 0)),
        ("supply1", (0, 0, 1.35)),
        ("return1", (0, 0, -1.35)),
        ("tileBelow", (0, 0, 5 * 0.36)),
        ("tileAbove", (0, 0, -5 * 0.36)),
    ],
)
def test_ports_have_their_size_and_face_their_way(patch, area_m2):
    mesh = Mesh(SMALL)
    assert outward_m2(mesh)[mesh.faces[patch]].sum(axis=0) == pytest.approx(area_m2)


def test_sensors_are_the_thirds_of_each_front():
    mesh = Mesh(SMALL)
    assert mesh.sensed(mesh.probe_m[:, 2])[9:15] == pytest.approx([0.3, 0.9, 1.5] * 2)


def test_too_fine_a_mesh_is_refused():
    with pytest.raises(CoolwardError, match="Raise its cell_m"):
        Mesh(SMALL.model_copy(update={"cell_m": 0.02}))
