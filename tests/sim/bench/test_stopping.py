"""The benchmark ends when it is told to, and leaves no process behind."""

import signal
import subprocess
import sys
from pathlib import Path

from support.live_site import COOLWARD
from support.modbus_server import wait_until

LONG_RUN = ["bench", "--json", "--policies", "fixed", "--hours", "8000"]
SIGNALLED_IN_A_FINALISER = """
import signal, sys
from coolward.daemon.cli import main
from coolward.sim.bench import matrix

class Garbage:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

play = matrix.play
matrix.play = lambda *case: Garbage() and play(*case)
sys.exit(main(sys.argv[1:]))
"""


def test_a_sigterm_that_python_drops_still_ends_it():
    command = [sys.executable, "-c", SIGNALLED_IN_A_FINALISER, *LONG_RUN, "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "Exception ignored" in done.stderr
    assert done.returncode == 130


def test_the_workers_end_with_a_parent_that_is_killed():
    with subprocess.Popen([COOLWARD, *LONG_RUN, "--seed", "1,2", "--jobs", "2"], stdout=subprocess.PIPE) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        try:
            wait_until(lambda: len(children.read_text().split()) == 3, 60)  # with the resource tracker
        finally:
            process.kill()
        process.communicate(timeout=60)  # the pipe stays open for as long as any child lives
    assert process.returncode == -signal.SIGKILL
