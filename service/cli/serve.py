"""The command `serve`."""

import click

from .options import connection_options, new_client


@click.command()
@click.option("--host", default="127.0.0.1", metavar="HOST", help="Default: 127.0.0.1.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    metavar="N",
    help="Default: 8765. With 0, any that is free.",
)
@click.option(
    "--read-only", is_flag=True, help="Forbid pausing, resuming, cancelling and upgrading."
)
@connection_options
def serve(host: str, port: int, read_only: bool) -> None:
    """Serve the dashboard and the HTTP API until stopped.

    Visitors need a token: VUELTA_TOKEN, or else a random one, which is printed in a link.
    """
    from ..web.server import serve

    quick, slow = (new_client(migrate=not read_only) for _ in range(2))
    serve(quick, slow, host, port, read_only=read_only)


COMMANDS = (serve,)
