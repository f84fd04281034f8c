"""Listens, and runs uvicorn in a thread, where it leaves signals alone and its imports hold up no poll."""

import asyncio
import socket
import sys
from collections import deque
from contextlib import suppress
from typing import Any

import structlog

from coolward.daemon.background import Background
from coolward.daemon.config.operator_settings import is_loopback
from coolward.daemon.operator.web.feed import Feed
from coolward.daemon.operator.web.pace import PacedSelector
from coolward.daemon.operator.web.tokens import kept_token, read_token
from coolward.plugins import CoolwardError

_log = structlog.get_logger()

MAX_CONNECTIONS = 100
_BACKLOG = 64
_RETRY_S = 5.0
_LOOK_S = 0.1


class _Listener(socket.socket):
    """Ends the oldest connection past the limit: idle clients must not use up the files that drivers need."""

    def __init__(self, family: int) -> None:
        super().__init__(family)
        self._open: deque[socket.socket] = deque()

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._open = deque(other for other in (*self._open, connection) if other.fileno() >= 0)
        if len(self._open) > MAX_CONNECTIONS:
            with suppress(OSError):
                self._open.popleft().shutdown(socket.SHUT_RDWR)
        return connection, address


class WebServer(Background):
    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self._http = feed.installation.operator.http
        self._simulated = bool(feed.installation.simulated)

    def _work(self) -> None:
        token = self._token()
        told = None
        while not self._stopping:
            try:
                self._serve(token)
            except OSError as error:
                if str(error) != told:
                    _log.error(
                        "the page and the API are not served; control goes on. Check `http:` in the site file",
                        listen=self._http.listen,
                        cause=str(error),
                    )
                told = str(error)
                self._wake.wait(_RETRY_S)

    def _token(self) -> str | None:
        state_dir = self._feed.installation.state_dir
        try:
            # A dry run prints its token, so it never takes the site's.
            if self._http.token_file and not self._simulated:
                return read_token(self._http.token_file)
            return kept_token(state_dir) if state_dir else None
        except (OSError, CoolwardError) as error:
            _log.error(
                "there is no token to share, so only tokens by name can steer. Mend this and reload", cause=str(error)
            )
            return None

    def _serve(self, token: str | None) -> None:
        with self._listen() as listener:
            import uvicorn

            from coolward.daemon.operator.web.app import build_app

            tls = self._http.tls
            config = uvicorn.Config(
                build_app(self._feed, token),
                http="h11",
                ws="none",
                lifespan="off",
                log_config=None,
                log_level="error",
                access_log=False,
                proxy_headers=False,
                server_header=False,
                backlog=_BACKLOG,
                timeout_graceful_shutdown=1,
                ssl_certfile=tls.certificate if tls else None,
                ssl_keyfile=tls.key if tls else None,
                ssl_keyfile_password=" ",  # with none, OpenSSL would ask the terminal for an encrypted key's
            )
            try:
                config.load()
            except OSError as error:
                raise OSError(f"the TLS certificate or key cannot be used: {error}") from error
            self._announce(listener, token)
            server = uvicorn.Server(config)

            async def serve_until_stopped() -> None:
                serving = asyncio.create_task(server.serve([listener]))
                while not serving.done():
                    server.should_exit = self._stopping
                    await asyncio.wait([serving], timeout=_LOOK_S)
                serving.result()

            with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(PacedSelector())) as runner:
                runner.run(serve_until_stopped())

    def _listen(self) -> socket.socket:
        host, port = self._http.address
        try:
            return _bind(host, port)
        except OSError:
            if not self._simulated:
                raise
            return _bind("127.0.0.1", 0)

    def _announce(self, listener: socket.socket, token: str | None) -> None:
        host, port = listener.getsockname()[:2]
        if not is_loopback(host) and self._http.hosts:
            host = self._http.hosts[0]
        url = f"{'https' if self._http.tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/"
        _log.info("serving the page", url=url)
        if self._simulated:
            # A browser sends a fragment to no server; the page takes the token from it.
            print(f"\nWatch and steer at {url}{f'#token={token}' if token else ''}\n", file=sys.stderr, flush=True)


def _bind(host: str, port: int) -> socket.socket:
    listener = _Listener(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen(_BACKLOG)
    except OSError:
        listener.close()
        raise
    return listener
