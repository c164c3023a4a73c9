"""Who may ask: the token, the cookie that stands for it, and the headers that guard a page."""

import hmac
from http import HTTPStatus
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .responses import error_response, is_for_program
from .templating import CONTENT_POLICY

OPEN_PATH = "/healthz"
SIGN_IN_PATH = "/sign-in"
SIGN_OUT_PATH = "/sign-out"
COOKIE_SECONDS = 30 * 86400
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": CONTENT_POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Middleware that checks the token before every route, so that a new one cannot be left
    open."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token
        self._cookie = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._own_answer(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """Return a refusal or a sign-in, or None to let the request through."""
        path, in_link = request.scope["path"], request.query_params.get("token")
        scheme, _, in_header = request.headers.get("Authorization", "").partition(" ")
        if path == OPEN_PATH:
            return None
        if scheme.lower() == "bearer":
            if not _same(in_header.strip(), self._token):
                return _refusal(request, "that is not the token")
            is_sign_in = path == SIGN_IN_PATH and request.method == "POST"
            return self._signed_in(request, Response()) if is_sign_in else None
        if in_link is not None and request.method == "GET" and not is_for_program(request):
            if not _same(in_link, self._token):
                return _refusal(request, "that link's token is wrong, or is from an earlier start")
            return self._signed_in(request, RedirectResponse(_without_token(request), 303))
        if not _same(request.cookies.get(_cookie_name(request), ""), self._cookie):
            return _refusal(request, "send the token, as `Authorization: Bearer TOKEN`")
        if request.method != "GET" and not _is_from_own_page(request):
            return error_response(request, HTTPStatus.FORBIDDEN, "another site cannot steer jobs")
        if path == SIGN_OUT_PATH and request.method == "POST":
            signed_out = RedirectResponse("/", HTTPStatus.SEE_OTHER)
            signed_out.delete_cookie(_cookie_name(request))
            return signed_out
        return None

    def _signed_in(self, request: Request, response: Response) -> Response:
        response.set_cookie(
            _cookie_name(request),
            self._cookie,
            COOKIE_SECONDS,
            httponly=True,
            samesite="strict",
            secure=request.scope["scheme"] == "https",
        )
        return response


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _refusal(request: Request, cause: str) -> Response:
    return error_response(request, HTTPStatus.UNAUTHORIZED, cause, {"WWW-Authenticate": "Bearer"})


def _cookie_name(request: Request) -> str:
    """Name the cookie after the port, since a browser shares cookies among all ports of a host."""
    port = request.headers.get("Host", "").rpartition(":")[2]
    return f"vuelta-{port}" if port.isascii() and port.isdecimal() else "vuelta"


def _without_token(request: Request) -> str:
    """Return the request's address without its token."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    path = "/" + quote(request.scope["path"].lstrip("/"))  # Two slashes would name another site.
    return f"{path}?{query}" if query else path


def _is_from_own_page(request: Request) -> bool:
    """Tell whether a request is from this very origin. SameSite alone lets in other ports."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    origin = request.headers.get("Origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("Host")
