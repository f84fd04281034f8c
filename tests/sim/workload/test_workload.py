import shutil

import numpy as np
import pytest

from coolward.plugins import CoolwardError
from coolward.sim.workload import DAY_S, open_workload
from coolward.sim.workload.synthetic import SYNTHETIC
from coolward.sim.workload.trace import power_share
from support.plants import layout
from support.shared import shared

ROOM = layout()


def day_kw(source, seed=0, room=ROOM):
    workload = open_workload(source, room, seed)
    return np.array([workload.rack_kw(time_s) for time_s in range(0, DAY_S, 300)])


@pytest.fixture
def day(tmp_path):
    folder = tmp_path / "traces" / "20110101"
    folder.mkdir(parents=True)
    for vm in range(240):
        (folder / f"vm{vm}").write_text(f"70\n100\n{vm % 50}\n")
    return folder


@pytest.fixture
def table(tmp_path):
    def opened(text, room=ROOM, seed=0):
        (tmp_path / "load.csv").write_text(text)
        return open_workload(tmp_path / "load.csv", room, seed)

    return opened


def test_power_follows_the_papers_equation():
    assert power_share(np.array([0, 0.7, 0.8, 1])) == pytest.approx([0, 0.35 / 1.4, 0.5 / 1.4, 1])


def test_a_day_is_interpolated_and_wraps(day):
    workload = open_workload(day, ROOM, 0)
    assert [workload.rack_kw(time_s)[0] for time_s in (0, 150, 300, 900, -600)] == pytest.approx([7, 8.5, 10, 7, 10])


def test_a_server_is_capped_at_full_load(day):
    for vm in range(240, 480):
        (day / f"vm{vm}").write_text("70\n100\n0\n")
    assert open_workload(day, ROOM, 0).rack_kw(0) == pytest.approx(10)


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_as_people_pack_it_equals_the_folder(day, form):
    expected = day_kw(day)
    (day / ".DS_Store").write_bytes(b"\0\1")
    for stray in ("README.md", "notes.txt", "../source.html"):
        (day / stray).write_text("A day of 2011")
    shutil.copy(day / "vm1", day / "vm1~")
    (day / "vm7").write_bytes(b"\xef\xbb\xbf70\r\n100\r\n7\r\n\r\n")
    assert (day_kw(shutil.make_archive(day.parent, form, day.parent)) == expected).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\nhot\n3\n", "vm3, line 2: 'hot'"),
        ("1\n2\n101\n", "vm3, line 3: '101'"),
        ("no\nnumber\nhere\n", "vm3, line 1"),
        ("nan\n2\n3\n", "vm3, line 1"),
        ("1\n2\n", "vm3 has 2 values, and most VMs have 3"),
        ("", "vm3 is empty"),
    ],
)
def test_a_bad_vm_is_named(day, text, message):
    (day / "vm3").write_text(text)
    with pytest.raises(CoolwardError, match=message):
        day_kw(day)


def test_what_is_not_one_whole_day_is_refused(day):
    archive = day.with_name("cut.tar.gz")
    with open(shutil.make_archive(day, "gztar", day), "rb") as whole:  # noqa: PTH123
        archive.write_bytes(whole.read(900))
    with pytest.raises(CoolwardError, match="cannot be read"):
        day_kw(archive)
    shutil.copytree(day, day.with_name("20110102"))
    with pytest.raises(CoolwardError, match="several folders"):
        day_kw(day.parent)
    with pytest.raises(CoolwardError, match="does not exist"):
        day_kw(day / "absent")


@pytest.mark.parametrize(
    "text",
    [
        "cpu_pct\n70\n100\n",
        "70\n100\n",
        "utilisation\n0.7\n1\n",
        "time;CPU;mem_util\n0;70,0;5\n300;100,0;5\n",
        "Timestamp,Load (%)\n2026-01-31 00:05,100\n2026-01-31 00:00,70\n",
        "minutes,power_w,cooling_power_w\n0,250,1\n5,1000,1\n",
    ],
)
def test_tables_that_say_the_same_give_the_same_load(table, text):
    workload = table(text)
    assert [workload.rack_kw(time_s)[-1] for time_s in (0, 150, 300, 600)] == pytest.approx([7, 8.5, 10, 7])


def test_a_rooms_own_rack_powers_are_not_scaled(table):
    assert table("a_kw,b_kw,total_kw\n5,9,14\n5,8,13\n", layout(racks=2)).rack_kw(0) == pytest.approx([5, 9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cpu\n10\n140\n", "line 3, cpu: '140' is not a utilisation"),
        ("power_kw\n10\n-1\n", "line 3, power_kw: '-1' is negative"),
        ("time,cpu\n0,1\n0,2\n", "is there twice"),
        ("time,cpu\n0,1\n1e300,2\n", "days apart"),
        ("a,b\n7,8\n", "no column of utilisation or power"),
    ],
)
def test_a_bad_table_is_explained(table, text, message):
    with pytest.raises(CoolwardError, match=message):
        table(text)


def test_the_seed_picks_a_whole_day_of_a_long_trace(table):
    text = "cpu_pct\n" + "0\n" * 288 + "70\n" * 288 + "100\n" * 300
    assert {round(table(text, seed=seed).rack_kw(600)[0]) for seed in range(12)} == {6, 7, 10}


@pytest.mark.parametrize("name", SYNTHETIC)
@pytest.mark.parametrize("racks", [1, 47])
def test_synthetic_days_are_seeded_and_fit_any_room(name, racks):
    first, again, other = (day_kw(name, seed, layout(racks)) for seed in (1, 1, 2))
    assert first.shape == (288, racks)
    assert (first == again).all()
    assert (first != other).any()
    assert 6 <= first.min() < first.max() <= 10


def test_the_default_day_is_like_a_real_one():
    real, made = day_kw(shared("data/planetlab/20110303.tar.gz")), day_kw(None)
    assert 137 < real.sum(axis=1).min() < real.sum(axis=1).max() < 148
    assert made.mean() == pytest.approx(real.mean(), rel=0.03)
    assert np.diff(made, axis=0).std() == pytest.approx(np.diff(real, axis=0).std(), rel=0.2)


@pytest.mark.parametrize(("name", "swing_kw"), [("alibaba-2018.csv", 8), ("frontier-power.csv", 50)])
def test_public_traces_load_as_they_are(name, swing_kw):
    assert np.ptp(day_kw(shared(f"data/load/{name}")).sum(axis=1)) > swing_kw
