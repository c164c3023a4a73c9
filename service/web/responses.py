"""Answers that several routes share: JSON, and an error for a program or for a person."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from ..compact_json import compact
from ..credentials import redact
from .templating import render

FOR_PROGRAMS = "/api/", "/metrics", "/openapi.json", "/live/", "/sign-in"


class Json(JSONResponse):
    """A response whose JSON is written as by the commands.

    FastAPI's own encoding first copies every value, and takes 13 times as long for a page of
    solutions. Starlette's fails on a lone surrogate in a user's text.
    """

    def render(self, content: Any) -> bytes:
        return compact(content).encode()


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
