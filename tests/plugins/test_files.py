import os

from coolward.plugins.files import replacing


def test_what_is_not_a_file_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(pipe) as file:
        file.write(b"model")
    assert pipe.is_fifo() and os.read(reader, 10) == b"model"
