"""Who may ask, and how often. Every request passes here first, and leaves with its token's `holder` in its scope."""

import asyncio
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coolward.daemon.config.operator_settings import Http, is_loopback
from coolward.daemon.operator.web.pace import give_way
from coolward.daemon.operator.web.tokens import Holder, Tokens

READS_PER_S = 50
CHANGES_PER_S = 10
_BURST_S = 5
_SLOW_DOWN_S = 0.2  # before a refusal, or a client in a tight loop would cost as much as if it were served

_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


class _Allowance:
    def __init__(self, per_s: float) -> None:
        self._per_s = per_s
        self._left = per_s * _BURST_S
        self._at = time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._left = min(self._left + (now - self._at) * self._per_s, self._per_s * _BURST_S)
        self._at = now
        allowed = self._left >= 1
        self._left -= allowed
        return allowed


class Access:
    def __init__(self, app: ASGIApp, http: Http, tokens: Tokens) -> None:
        self._app = app
        self._tokens = tokens
        self._hosts = {host.lower() for host in (http.address[0], *http.hosts)}
        # Another name for a loopback address means a proxy, which brings the network with it.
        self._private = not is_loopback(http.address[0]) or bool(http.hosts)
        # Apart, so that no reader or stranger can use up the operator's right to hand back.
        self._strangers, self._readers = _Allowance(READS_PER_S), _Allowance(READS_PER_S)
        self._changes = _Allowance(CHANGES_PER_S)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)
            give_way()  # many requests can come to an end in one turn of the loop

        refusal = self._refusal(scope)
        if refusal and refusal.status_code == 429:
            await asyncio.sleep(_SLOW_DOWN_S)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        changes = scope["method"] not in ("GET", "HEAD")
        holder = scope["holder"] = self._holder(headers)
        steers = holder is not None and holder.role == "steering"
        if not (self._strangers if not holder else self._changes if changes and steers else self._readers).take():
            return _refuse(429, "Too many requests. Slow down.", {"Retry-After": "1"})
        if not self._is_known(host, scope["server"][0]):
            return _refuse(400, "This host name is not known. Add it to `http.hosts` in the site file.")
        if headers.get("origin", f"https://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return _refuse(403, "Requests from other origins are refused.")
        # The page's own files hold nothing of the site, and it is the page that asks for the token.
        public = scope["path"] == "/" or scope["path"].startswith("/static/")
        if holder and changes and not steers:
            return _refuse(403, f"The token of {holder.name} is read-only.")
        if holder or not (changes or (self._private and not public)):
            return None
        if not self._tokens.exist():
            return _refuse(403, "The daemon has no token; its log says why. The command line still steers it.")
        return _refuse(401, "Send the token, as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})

    def _holder(self, headers: Headers) -> Holder | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return self._tokens.holder_of(given.strip()) if scheme.lower() == "bearer" else None

    def _is_known(self, host: str, own_address: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name in self._hosts or name == own_address or is_loopback(name)


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
