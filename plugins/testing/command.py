"""The `coolward` command as a process, for what only the real daemon can show."""

import json
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PATIENCE_S = 90
_COOLWARD = Path(sysconfig.get_path("scripts"), "coolward")


def coolward(*words: object) -> str:
    """Its standard output. It must succeed."""
    done = subprocess.run([_COOLWARD, *map(str, words)], capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)


@contextmanager
def daemon(site: dict[str, Any], path: Path) -> Iterator[Callable[[str], None]]:
    """Yields a function that waits for a text in its log. It ends by SIGKILL, as in a crash."""
    path.write_text(json.dumps(site, default=str))
    log = path.with_suffix(".log")
    with log.open("w") as sink, subprocess.Popen([_COOLWARD, "run", "-c", path], stderr=sink) as process:

        def logged(text: str) -> bool:
            assert process.poll() is None, log.read_text()
            return text in log.read_text()

        try:
            yield lambda text: wait_until(lambda: logged(text), f"{text} in {log}")
        finally:
            process.kill()
