"""A policy in a process of its own, where it can hang or crash alone. The two ends trade lines of JSON."""

import asyncio
import base64
import json
import math
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from coolward.daemon.policy.host import Decision, Host, PolicySpec
from coolward.plugins import CoolwardError, Registry, Snapshot

START_WITHIN_S = 30.0
_LONGEST_LINE = 64 * 2**20
_ARRAY = "float64 bytes"
_SPEC, _SNAPSHOT, _DECISION = TypeAdapter(PolicySpec), TypeAdapter(Snapshot), TypeAdapter(Decision)


class PolicyError(Exception):
    pass


def deadline_s(control_interval_s: float) -> float:
    return min(max(control_interval_s / 5, 3), 30)


def describe(error: BaseException) -> str:
    [*_, frame] = traceback.extract_tb(error.__traceback__)
    return f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"


def _encode(message: Any) -> str:
    def plain(value: Any) -> dict[str, Any]:
        # Arrays go as bytes: printing their numbers would cost more than most decisions.
        if isinstance(value, np.ndarray):
            return {_ARRAY: base64.b64encode(value.astype(float).tobytes()).decode(), "shape": value.shape}
        return {name: getattr(value, name) for name in value.__dataclass_fields__}

    return json.dumps(message, default=plain) + "\n"


def _decode(line: str | bytes) -> Any:
    def restored(value: dict[str, Any]) -> Any:
        return np.frombuffer(base64.b64decode(value[_ARRAY])).reshape(value["shape"]) if _ARRAY in value else value

    return json.loads(line, object_hook=restored)


class PolicyProcess:
    def __init__(self, process: asyncio.subprocess.Process, deadline: float) -> None:
        self._process = process
        self._deadline_s = deadline

    @classmethod
    async def start(cls, spec: PolicySpec) -> Self:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=_LONGEST_LINE,
            start_new_session=True,  # Ctrl-C is for the daemon, and the policy's own children end with it
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
        )
        worker = cls(process, deadline_s(spec.site.control_interval_s))
        try:
            await worker._exchange(_SPEC.dump_python(spec, mode="json"), START_WITHIN_S)
        except BaseException:
            await worker.close()
            raise
        return worker

    async def ask(self, snapshot: Snapshot) -> Decision:
        return _DECISION.validate_python(await self._exchange(snapshot, self._deadline_s))

    async def close(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        await self._process.wait()

    async def _exchange(self, message: Any, within_s: float) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            async with asyncio.timeout(within_s):
                self._process.stdin.write(_encode(message).encode())
                if not (line := await self._process.stdout.readline()):
                    code = await self._process.wait()
                    raise PolicyError(f"its process ended: {signal.strsignal(-code) if code < 0 else f'status {code}'}")
        except TimeoutError:
            raise PolicyError(f"it gave no answer within {within_s:g} s") from None
        reply = _decode(line)
        if "refused" in reply:
            raise CoolwardError(reply["refused"])
        if "failed" in reply:
            raise PolicyError(reply["failed"])
        return reply["answer"]


def _serve() -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a policy's print() goes to the log
    os.nice(5)
    host, within_s = None, START_WITHIN_S
    for line in requests:
        # If the daemon is killed, nobody is left to end a policy that spins. The kernel's alarm does.
        signal.alarm(math.ceil(within_s) + 2)
        reply: dict[str, Any]
        try:
            if host is None:
                spec = _SPEC.validate_python(_decode(line))
                host, within_s = Host(spec, Registry()), deadline_s(spec.site.control_interval_s)
                reply = {"answer": None}
            else:
                reply = {"answer": host.decide(_SNAPSHOT.validate_python(_decode(line)))}
        except CoolwardError as error:
            reply = {"refused": str(error)}
        except Exception as error:
            reply = {"failed": describe(error)}
        signal.alarm(0)
        with suppress(BrokenPipeError):
            replies.write(_encode(reply))
    os._exit(0)  # without waiting for threads that the policy left


if __name__ == "__main__":
    _serve()
