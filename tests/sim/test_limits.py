"""Past each limit that the manual states, a command refuses before it takes the memory."""

import resource
import zipfile
from pathlib import Path

import pytest

from coolward.daemon.cli import main
from support.rooms import SMALL_ROOM

SPARE_BYTES = 256 * 2**20
DRY_RUN = "run --driver sim --policy fixed"


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def capped(command):
        before = resource.getrlimit(resource.RLIMIT_AS)
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + SPARE_BYTES, before[1]))
        try:
            assert main(command.split()) == 1
        finally:
            resource.setrlimit(resource.RLIMIT_AS, before)
        return capsys.readouterr().err

    return capped


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{DRY_RUN} --room hall:999999999x4", "1 to 10000 racks"),
        (f"{DRY_RUN} --room hall:10000x10000", "1 to 500 units"),
        (f"{DRY_RUN} --hours 8785", "at most a year"),
        ("bench --hours 8780", "at most 8,784"),
        ("bench --seed 0-999999999", "too many runs"),
        ("bench --seed 1-9000 --scenario all", "288,000 runs"),
        ("sim sample --cases 100001", "from 1 to 100000"),
        ("sim sample --room hall:2000x100 --cases 2000", "from 1 to 1331"),
    ],
)
def test_a_flag(refusal, command, message):
    assert message in refusal(command)


def test_a_room_file(refusal):
    Path("room.yaml").write_text(SMALL_ROOM.replace("racks: 3", "racks: 10000"))
    assert "10002 racks are too many" in refusal("sim sample --room room.yaml")


def test_a_day_of_too_many_bytes(refusal):
    Path("day").mkdir()
    with Path("day/vm").open("wb") as sparse:
        sparse.truncate(2**31)
    assert "64 MiB" in refusal(f"{DRY_RUN} --workload day")


@pytest.mark.parametrize(("files", "lines", "message"), [(20_001, 1, "20,000 files"), (1, 30_000_000, "8,928 lines")])
def test_a_day_of_too_many_files_or_lines(refusal, files, lines, message):
    with zipfile.ZipFile("day.zip", "w") as day:
        for vm in range(files):
            day.writestr(f"vm{vm}", b"5\n" * lines)
    assert message in refusal(f"{DRY_RUN} --workload day.zip")
