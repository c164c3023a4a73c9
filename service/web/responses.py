"""Answers that several routes share: JSON, a page or a live part of one, and an error."""

from collections.abc import Callable, Mapping
from functools import partial
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from ..api.client import Client
from ..compact_json import json_body
from ..credentials import redact
from ..jobs.records import Record
from .refreshing import Fragment, live
from .templating import render
from .threads import Threads

FOR_PROGRAMS = "/api/", "/metrics", "/openapi.json", "/live/", "/sign-in"

Values = Callable[[Client], Record]
"""A function that reads a template's values. A true `is_final` says that they will not change."""


class Json(JSONResponse):
    """A response whose JSON is written as by the commands.

    FastAPI's own encoding first copies every value, and takes 13 times as long for a page of
    solutions. Starlette's fails on a lone surrogate in a user's text.
    """

    def render(self, content: Any) -> bytes:
        return json_body(content).encode()


async def page(request: Request, threads: Threads, template: str, values: Values) -> Response:
    return HTMLResponse((await threads.run(partial(_fill, request, template, values))).html)


async def live_part(request: Request, threads: Threads, template: str, values: Values) -> Response:
    """Answer with a part of a page that updates in place, from the copy that its viewers share."""
    return await live(request, threads, partial(_fill, request, template, values))


def _fill(request: Request, template: str, values: Values, client: Client) -> Fragment:
    found = values(client)
    return Fragment(render(template, request, **found), found.get("is_final", False))


def is_for_program(request: Request) -> bool:
    return bool(request.scope["path"].startswith(FOR_PROGRAMS))


def error_response(
    request: Request, status: HTTPStatus, cause: str, headers: Mapping[str, str] | None = None
) -> Response:
    if is_for_program(request):
        return Json({"detail": redact(cause)}, status, headers)
    template = "sign_in.html" if status == HTTPStatus.UNAUTHORIZED else "error.html"
    return HTMLResponse(
        render(template, request, status=status, cause=redact(cause)), status, headers
    )
