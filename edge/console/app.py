"""Every address that the console answers at, and who may ask there."""

import warnings
from http import HTTPStatus

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic_core import to_json
from starlette.background import BackgroundTask

from biostation.edge.console import access, operator_routes, teller_routes
from biostation.edge.console.client_feed import feed_lines
from biostation.edge.console.guard import Guard
from biostation.edge.console.problems import EXPECTED, Problem, answer_failure
from biostation.edge.console.server import Console
from biostation.edge.console.sign_ins import SignIns
from biostation.edge.console.texts import STATIC, read_catalogue

API = "/api/v1"
PAGE = STATIC.with_name("page.html").read_text("utf-8")
PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"

monitoring = APIRouter(dependencies=[Depends(access.this_computer)])
screens = APIRouter()


def make_app(console: Console) -> FastAPI:
    # FastAPI silences this false alarm of pydantic's, but not for models that are built on first use, as ours are.
    warnings.filterwarnings("ignore", message="The 'alias' attribute with value")
    app = FastAPI(
        title="biostation",
        summary="Enrol and verify clients at a branch's biometric station",
        version="1",
        openapi_url=f"{API}/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(EXPECTED, answer_failure),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.console = console
    app.state.sign_ins = SignIns(console.reception.accounts, console.settings.idle_timeout_s)
    app.state.texts = read_catalogue(console.settings.language, console.reception.home.folder)
    app.add_middleware(Guard, settings=console.settings)

    shared = [teller_routes.router, *([teller_routes.demo_router(console.visitors)] if console.visitors else [])]
    for router in shared:
        refusal = {"model": Problem, "description": "The request was not taken up"}
        app.include_router(
            router, prefix=API, dependencies=[Depends(access.application)], responses={"default": refusal}
        )
    for router in (*shared, operator_routes.router):
        signed_in = [Depends(access.operator)]
        app.include_router(router, prefix=operator_routes.PREFIX, dependencies=signed_in, include_in_schema=False)
    app.include_router(operator_routes.door, prefix=operator_routes.PREFIX, include_in_schema=False)
    app.include_router(monitoring, include_in_schema=False)
    app.include_router(screens, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


@monitoring.get("/health")
def health(console: access.Here) -> Response:
    healthy, details = console.health()
    status = HTTPStatus.OK if healthy else HTTPStatus.SERVICE_UNAVAILABLE
    return Response(to_json(dict(details)), status, media_type="application/json")


@monitoring.get("/metrics")
def metrics(console: access.Here) -> Response:
    return Response(console.metrics(), media_type=PROMETHEUS_TEXT)


@screens.get("/")
async def operator_page() -> Response:
    return HTMLResponse(PAGE.format(screen="operator"))


@screens.get("/client")
async def client_page() -> Response:
    return HTMLResponse(PAGE.format(screen="client"))


@screens.get("/site.json")
async def site(request: Request, console: access.Here) -> dict[str, object]:
    """What both screens need before anyone has signed in."""
    home, texts = console.reception.home, request.app.state.texts
    return {
        "station": home.config.name,
        "test": not home.vault.live,
        "language": console.settings.language,
        "texts": texts,
    }


@screens.get("/client/feed", dependencies=[Depends(access.client_screen)])
async def client_feed(console: access.Here) -> Response:
    lines = feed_lines(console)

    async def untap() -> None:  # a screen that goes away leaves its generator suspended
        await lines.aclose()

    return StreamingResponse(lines, media_type="application/x-ndjson", background=BackgroundTask(untap))
