"""Sending wake-up messages through Redis. They carry no work, so losing, repeating or reordering
them changes no result."""

from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit
from uuid import uuid4

from .credentials import redact
from .errors import InputError, UnreachableError
from .settings import BROKER_SCHEMES

WAKE = "vuelta.wake"
SOCKET_SECONDS = 2
TRANSPORT_OPTIONS = {
    # Without these, a frozen Redis or a silent proxy would hold a call up for minutes, or for ever.
    "socket_timeout": SOCKET_SECONDS,
    "socket_connect_timeout": SOCKET_SECONDS,
    "max_retries": 0,
    "ack_emulation": False,  # Leases recover lost work, so no message needs to be sent again.
}
CERTIFICATE_ADVICE = (
    "add ?ssl_ca_certs=FILE to the URL to trust your own authority,"
    " or ?ssl_cert_reqs=none to accept any certificate"
)


class Broker:
    """One Redis server, or several whose URLs are joined by semicolons."""

    def __init__(self, url: str) -> None:
        urls = url.split(";")
        if not all(map(_is_well_formed, urls)):
            raise InputError(
                "the broker's URL is not of the form redis://:PASSWORD@HOST:PORT/0:"
                " in a password, write / as %2F, ? as %3F, # as %23 and ; as %3B"
            )
        self.urls = [_with_certificate_check(each) for each in urls]

    def wake(self, queue: str, processes: int) -> str:
        """Send wake-ups to the first server that takes them, and return its URL."""
        from kombu.exceptions import KombuError
        from redis import RedisError

        faults = []
        for url in self.urls:
            try:
                _publish(url, queue, processes)
                return url
            except (KombuError, RedisError, OSError, ValueError, TypeError) as error:
                faults.append(_describe(url, error))
        raise UnreachableError(f"cannot reach the broker {'; nor '.join(faults)}")


def _publish(url: str, queue: str, times: int) -> None:
    """Send Celery's task message through kombu alone. A Celery app would also read the CELERY_
    variables, which belong to other programs."""
    from kombu import Connection

    no_arguments: Any = [], {}, {}
    with Connection(url, transport_options=TRANSPORT_OPTIONS) as connection:
        for _ in range(times):
            connection.Producer().publish(
                no_arguments,
                routing_key=queue,
                serializer="json",
                headers={"lang": "py", "task": WAKE, "id": str(uuid4())},
            )


def _describe(url: str, error: Exception) -> str:
    parts = urlsplit(url)
    name = redact(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
    advice = f": {CERTIFICATE_ADVICE}" if "CERTIFICATE_VERIFY_FAILED" in str(error) else ""
    return f"{name}: {redact(str(error)).rstrip('.')}{advice}"


def _is_well_formed(url: str) -> bool:
    """Tell whether it is a Redis URL in which no part of a password can be read as something else.

    An unescaped sign moves the rest of a password into the host or the path, and those are shown.
    """
    try:
        parts = urlsplit(url)
        if parts.port == 0:
            return False
    except ValueError:
        return False
    without_at = [parts.fragment, *(each.partition("=")[0] for each in parts.query.split("&"))]
    if parts.scheme != "redis+socket":
        without_at.append(parts.path)
    has_stray_at = any("@" in each for each in without_at)
    has_stray_option = any(sign in unquote(parts.path) for sign in "&=")
    return url.startswith(BROKER_SCHEMES) and not has_stray_at and not has_stray_option


def _with_certificate_check(url: str) -> str:
    """Make TLS verify the certificate unless the URL says otherwise. kombu would accept any."""
    parts = urlsplit(url)
    if parts.scheme != "rediss" or "ssl_cert_reqs" in parse_qs(parts.query):
        return url
    return parts._replace(query=f"{parts.query}&ssl_cert_reqs=required".lstrip("&")).geturl()
