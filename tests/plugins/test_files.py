import os

import pytest

from coolward.plugins import CoolwardError
from coolward.plugins.files import replacing, require_writable


def test_what_is_not_a_file_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(pipe) as file:
        file.write(b"model")
    assert pipe.is_fifo() and os.read(reader, 10) == b"model"


@pytest.mark.parametrize("name", [".", "absent/report.html", "file/report.html"])
def test_a_place_that_takes_no_file_is_refused(tmp_path, name):
    (tmp_path / "file").touch()
    require_writable(tmp_path / "file")
    with pytest.raises(CoolwardError, match="cannot be written"):
        require_writable(tmp_path / name)
