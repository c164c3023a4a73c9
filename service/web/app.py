"""The application: its routes, and what each kind of error becomes."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ..api.client import Client
from ..errors import InputError, NoSuchJobError, UnreachableError, VueltaError
from ..version import __version__
from . import downloads, job_pages, json_api, metrics, solution_pages, study_pages
from .access import Guard
from .refreshing import Fragments
from .responses import Json, error_response
from .threads import QUICK_THREADS, SLOW_THREADS, Threads

DESCRIPTION = (
    "Read and steer jobs. Bodies are the JSON of the command line, and whole numbers can have any"
    " size. A list is paged by `limit` and `offset`, and its `Link` header names the next page."
)
STATUSES = {
    NoSuchJobError: HTTPStatus.NOT_FOUND,
    InputError: HTTPStatus.BAD_REQUEST,
    UnreachableError: HTTPStatus.SERVICE_UNAVAILABLE,
    VueltaError: HTTPStatus.INTERNAL_SERVER_ERROR,
}


def create_app(quick: Client, slow: Client, token: str, *, read_only: bool) -> FastAPI:
    # FastAPI's own pages of documentation would load their scripts from another site.
    app = FastAPI(
        title="Vuelta", version=__version__, description=DESCRIPTION, docs_url=None, redoc_url=None
    )
    app.state.quick = Threads(quick, QUICK_THREADS)
    app.state.slow = Threads(slow, SLOW_THREADS)
    app.state.fragments, app.state.read_only = Fragments(), read_only
    for module in (json_api, metrics):
        app.include_router(module.router)
    for module in (job_pages, solution_pages, study_pages, downloads):
        app.include_router(module.router, include_in_schema=False)
    app.add_api_route("/healthz", healthz, methods=["GET"])
    app.add_api_route("/healthz", healthz, methods=["HEAD"], include_in_schema=False)
    for kind in (VueltaError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _report)
    app.add_middleware(Guard, token=token)
    return app


async def healthz() -> Response:
    """Whether the server is up. It needs no token, and does not ask the database."""
    return Json({"status": "ok"})


async def _report(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(request, HTTPStatus(error.status_code), error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        cause = f"{first['loc'][1]}: {first['msg'].removeprefix('Input ')}"
        return error_response(request, HTTPStatus.UNPROCESSABLE_ENTITY, cause)
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), None)
    if status:
        return error_response(request, status, str(error))
    cause = f"{type(error).__name__} in the server or in a plug-in: the server's log has the rest"
    return error_response(request, HTTPStatus.INTERNAL_SERVER_ERROR, cause)
