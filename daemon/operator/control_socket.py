"""The Unix socket through which the command line steers a running daemon: one line of JSON each way."""

import asyncio
import json
import os
import pwd
import socket
import struct
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

import structlog
from pydantic import ValidationError, validate_call

from coolward.daemon.operator.status import Steering
from coolward.plugins import CoolwardError

FILE_NAME = "control.sock"
_ORDERS = ("set_policy", "set_mode", "hold", "resume", "mute", "unmute")
_REQUEST_WITHIN_S = 5
_REPLY_WITHIN_S = 90  # a policy may take 30 s to start, and a unit 20 s to confirm


class NotRunningError(CoolwardError):
    pass


@contextmanager
def _address(state_dir: Path) -> Iterator[str]:
    """A socket's path may have only about 100 bytes, so it goes through the open folder."""
    folder = os.open(state_dir, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{FILE_NAME}"
    finally:
        os.close(folder)


def ask(state_dir: Path, request: str, **arguments: Any) -> Any:
    """`request` is "reload", "status" or another method of `Steering`, without its `who`."""
    try:
        with _address(state_dir) as address, socket.socket(socket.AF_UNIX) as channel:
            channel.settimeout(_REQUEST_WITHIN_S if request == "status" else _REPLY_WITHIN_S)
            channel.connect(address)
            channel.sendall(json.dumps([request, arguments], default=str).encode() + b"\n")
            line = channel.makefile().readline()
    except (FileNotFoundError, ConnectionRefusedError):
        raise NotRunningError(f"No daemon is running with the state folder {state_dir}.") from None
    except PermissionError:
        raise CoolwardError(f"Only the daemon's user and root may use {state_dir / FILE_NAME}. Try sudo.") from None
    except (TimeoutError, ConnectionError):
        line = ""
    if not line:
        raise CoolwardError("The daemon did not answer. If it hangs, stopping the service hands the units back.")
    reply = json.loads(line)
    if "error" in reply:
        raise CoolwardError(reply["error"])
    return reply["answer"]


@asynccontextmanager
async def listening(
    state_dir: Path, steering: Steering, reload: Callable[[str], Awaitable[None]]
) -> AsyncIterator[None]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        reply: dict[str, Any]
        try:
            request, arguments = json.loads(await asyncio.wait_for(reader.readline(), _REQUEST_WITHIN_S))
            if request == "status":
                reply = {"answer": steering.status().model_dump(mode="json")}
            elif request == "reload":
                await reload(_caller(writer))
                reply = {"answer": None}
            elif request in _ORDERS:
                reply = {"answer": await validate_call(getattr(steering, request))(**arguments, who=_caller(writer))}
            else:
                reply = {"error": f"'{request}' is not a request."}
        except CoolwardError as error:
            reply = {"error": str(error)}
        except (ValidationError, ValueError, TypeError, TimeoutError) as error:
            reply = {"error": f"The request is not understood: {error}"}
        with suppress(OSError):
            writer.write(json.dumps(reply).encode() + b"\n")
            writer.close()

    def remove() -> None:
        with suppress(OSError):
            (state_dir / FILE_NAME).unlink()

    with ExitStack() as stack:
        try:
            server = await asyncio.start_unix_server(answer, stack.enter_context(_address(state_dir)))
            stack.callback(remove)
            stack.callback(server.close)
            (state_dir / FILE_NAME).chmod(0o600)
        except OSError as error:
            structlog.get_logger().error(
                "the command line cannot reach this daemon", folder=str(state_dir), error=error.strerror
            )
        yield


def _caller(writer: asyncio.StreamWriter) -> str:
    credentials = writer.get_extra_info("socket").getsockopt(
        socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i")
    )
    _, uid, _ = struct.unpack("3i", credentials)
    return command_line_user(uid)


def command_line_user(uid: int) -> str:
    """As the audit trail names them."""
    with suppress(KeyError):
        return f"{pwd.getpwuid(uid).pw_name} (command line)"
    return f"user {uid} (command line)"
