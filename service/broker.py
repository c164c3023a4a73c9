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
    def __init__(self, url: str) -> None:
        self.urls = [_verifying(_well_formed(each)) for each in url.split(";")]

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


def _well_formed(url: str) -> str:
    """Refuse a URL in which part of the password would be read as the host, and so be shown."""
    try:
        parts = urlsplit(url)
        stray_at = "@" in parts.fragment or ("@" in parts.path and parts.scheme != "redis+socket")
        stray_at |= any("@" in each.partition("=")[0] for each in parts.query.split("&"))
        stray_option = any(sign in unquote(parts.path) for sign in "&=")
        is_redis = url.startswith(BROKER_SCHEMES)
        if (
            is_redis
            and not stray_at
            and not stray_option
            and (parts.port is None or parts.port > 0)
        ):
            return url
    except ValueError:
        pass
    raise InputError(
        "the broker's URL is not of the form redis://:PASSWORD@HOST:PORT/0:"
        " in a password, write / as %2F, ? as %3F, # as %23 and ; as %3B"
    )


def _verifying(url: str) -> str:
    """Left to itself, kombu accepts any certificate."""
    parts = urlsplit(url)
    if parts.scheme != "rediss" or "ssl_cert_reqs" in parse_qs(parts.query):
        return url
    return parts._replace(query=f"{parts.query}&ssl_cert_reqs=required".lstrip("&")).geturl()
