"""Puts the page, the API and the monitoring endpoints behind the access checks."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.types import ASGIApp

from coolward.daemon.operator.web.access import Access
from coolward.daemon.operator.web.feed import Feed, UnavailableError
from coolward.daemon.operator.web.metrics import Metrics
from coolward.daemon.operator.web.routes import history, live, steering
from coolward.daemon.operator.web.schemas import Problem
from coolward.daemon.operator.web.tokens import Tokens
from coolward.plugins import CoolwardError

MAX_BODY_BYTES = 64 * 1024
_STATIC = Path(__file__).with_name("static")


def build_app(feed: Feed, token: str | None) -> ASGIApp:
    # FastAPI's own pages of documentation load from the internet.
    app = FastAPI(title="coolward", version="1", docs_url=None, redoc_url=None, max_body_size=MAX_BODY_BYTES)
    for part in (live, history, steering):
        app.include_router(part.routes(feed), prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(GZipMiddleware, minimum_size=20_000, compresslevel=1)  # a large hall, on a phone's network
    for kind in (CoolwardError, UnavailableError, RequestValidationError):
        app.add_exception_handler(kind, _explain)

    collector = Metrics(feed)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/healthz", tags=["monitoring"], responses={503: {"model": Problem}})
    async def healthz() -> dict[str, str]:
        """Whether the cycle is polling on time."""
        if not feed.is_healthy((await feed.view()).status):
            raise UnavailableError("No poll has finished lately.")
        return {"status": "ok"}

    @app.get("/metrics", tags=["monitoring"], response_class=Response)
    async def metrics() -> Response:
        """Prometheus's text format."""
        return Response(await collector.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return Access(app, feed.installation.operator.http, Tokens(token, feed.installation.state_dir))


async def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        # FastAPI's own answer repeats the input, and fails on a NaN there.
        problems = [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()]
        return JSONResponse({"detail": problems}, 422)
    return JSONResponse({"detail": str(error)}, 503 if isinstance(error, UnavailableError) else 409)
