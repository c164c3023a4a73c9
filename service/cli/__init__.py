"""The `vuelta` command. Each command parses its arguments, calls the API and prints.

Heavy libraries are imported only when a command needs them, so that `--help` is instant.
"""

import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from ..credentials import redact, secrets_withheld
from ..errors import ExpressionError, InputError, PartError, VueltaError
from ..processes.start_and_exit import collect_rarely
from ..render.text import printable, printable_lines
from ..version import __version__
from . import code, experiments, jobs, problems, results, run, solutions, stats, storage, verify
from .options import connection_options

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class _Program(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            status = super().invoke(context)
            sys.stdout.flush()
        except BrokenPipeError:  # `| head` has seen enough, which click would call a failure.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        return status


@click.group(
    cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="vuelta")
@connection_options
def vuelta() -> None:
    """Long searches and many-seed experiments on any number of workers, with results in SQL.

    \b
      vuelta run magic 4 --find all
      vuelta solutions last --where r4c2=15 --where r4c3=14

    JOB is a job's id, or `last` for your own last one. Where several are taken, 3-9 is a range.
    """


for module in (run, jobs, code, results, solutions, stats, experiments, problems, verify, storage):
    for command in module.COMMANDS:
        vuelta.add_command(command)


class _Warnings(logging.Handler):
    """A handler that prints the API's warnings as plain lines, with no passwords in them."""

    def emit(self, record: logging.LogRecord) -> None:
        # A `StreamHandler` would keep the stream, which a progress bar replaces while it shows.
        print(printable(redact(record.getMessage())), file=sys.stderr)


def main() -> None:
    sys.set_int_max_str_digits(0)  # Counts are exact at any size.
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack a user's letters.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    collect_rarely()
    logging.getLogger("vuelta").addHandler(_Warnings(logging.WARNING))
    with secrets_withheld():
        status = _exit_code()
    gc.freeze()  # Collecting the libraries on the way out would take a fifth of a second.
    sys.exit(status)


def _exit_code() -> int:
    try:
        return int(vuelta.main(prog_name="vuelta", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.UsageError as error:
        help = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
        return _complain(error.format_message() + help, BAD_INPUT)
    except ExpressionError as error:
        return _complain(str(error), BAD_INPUT, printable_lines)
    except PartError as error:
        return _complain(str(error), FAILED, printable_lines)
    except InputError as error:
        return _complain(str(error), BAD_INPUT)
    except (VueltaError, TimeoutError) as error:
        return _complain(str(error), FAILED)
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED


def _complain(message: str, status: int, show: Callable[[str], str] = printable) -> int:
    click.echo(f"Error: {show(redact(message))}", err=True)
    return status
