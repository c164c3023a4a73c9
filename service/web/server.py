"""Starting the server: its socket, its token and the link that it prints."""

import gc
import logging
import secrets
import signal
import socket
from contextlib import suppress
from importlib import import_module
from ipaddress import ip_address
from urllib.parse import urlencode

import uvicorn

from ..api.client import Client
from ..credentials import with_secrets
from ..errors import InputError, VueltaError
from ..retry import Outage
from .app import create_app

STOP_SECONDS = 3
"""After a signal, a request that is under way has so long to finish."""

log = logging.getLogger("vuelta")


def serve(quick: Client, slow: Client, host: str, port: int, *, read_only: bool) -> None:
    """Serve until a signal comes. The quick and the slow threads each have a client of their
    own."""
    given = with_secrets().get("VUELTA_TOKEN", "").strip()
    if not (given.isascii() and given.isprintable()):
        raise InputError("VUELTA_TOKEN may have only printable ASCII characters, as a header does")
    token = given or secrets.token_urlsafe(24)
    with Outage():  # A wrong password ends the command. An outage is for the pages to report.
        quick.demand()
    _load_libraries(slow)
    app = create_app(quick, slow, token, read_only=read_only)
    gc.freeze()  # Otherwise each full collection walks all those libraries, in the midst of a page.
    config = uvicorn.Config(
        app,
        access_log=False,  # A link holds the token.
        log_level="warning",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn stops, and then raises it again.
        signal.signal(number, signal.default_int_handler)
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        _announce(listener, None if given else token)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise VueltaError(
            f"cannot listen on {host}, port {port}: {cause.partition(' (')[0]}."
            " --host and --port choose others"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply waits 40 ms.
    return listener


def _announce(listener: socket.socket, random_token: str | None) -> None:
    """Print the link. VUELTA_TOKEN is never in it, since a service's output goes to a log."""
    host, port = listener.getsockname()[:2]
    address = ip_address(host)
    if address.is_unspecified:
        host = socket.gethostname()
    elif address.version == 6:
        host = f"[{host}]"
    link = f"http://{host}:{port}/"
    if random_token:
        print(f"The dashboard is at {link}?{urlencode({'token': random_token})}", flush=True)
    else:
        print(f"The dashboard is at {link} (sign in with VUELTA_TOKEN)", flush=True)
    if not address.is_loopback:
        log.warning("Other machines can connect, and HTTP is not encrypted: put TLS in front.")


def _load_libraries(client: Client) -> None:
    """Load the libraries now, so that no page waits for them and a broken plug-in is reported."""
    client.problems()
    client.stats()
    for name in ("scipy.stats", "matplotlib.figure"):
        import_module(name)
