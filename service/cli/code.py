"""The commands about the code of a job: `code` and `logs`, and what `resume --trust` shows."""

import json
from typing import TYPE_CHECKING

import click

from ..compact_json import compact_unicode
from ..jobs.records import Record
from ..render import text
from .options import json_option, one_job
from .output import confirm, print_json, print_records, say, warn

if TYPE_CHECKING:
    from ..api.job import Job


@click.command()
@click.option("-o", "--output", type=click.Path(), help="Write the files into this new folder.")
@json_option
@one_job
def code(job: "Job", output: str | None, as_json: bool) -> None:
    """List a job's stored files, and the versions of Python and of the libraries that ran it.

    \b
      vuelta code 7
      vuelta code 7 -o job-7
    """
    shown = job.code(output)
    if as_json:
        print_json(shown)
    elif output:
        say(f"Wrote {text.plural(len(shown['files']), 'file')} to {output}.")
    else:
        _print_code(shown)


def _print_code(shown: Record) -> None:
    label = f", code {shown['fingerprint']}" if shown["fingerprint"] else ""
    say(f"Job {shown['job']}: {shown['problem']}{label}")
    if shown["earlier"]:
        say(f"Some of its work was done by earlier code: {', '.join(shown['earlier'])}.")
    if shown["files"]:
        say(f"Signed with {'your' if shown['trusted'] else 'another'} key ({shown['key']}).")
        say()
        print_records((each | {"sha256": each["sha256"][:12]} for each in shown["files"]), "table")
    else:
        say("No code is stored with it.")
    if shown["versions"]:
        say()
        rows = (each | {"hosts": text.first_few(each["hosts"], 5)} for each in shown["versions"])
        print_records(rows, "table")
    if shown["differed"]:
        say(f"The workers differed in {', '.join(shown['differed'])}.")


@click.command()
@click.option("--seed", type=int, metavar="N", help="Only what the runs of this seed printed.")
@click.option("--follow", is_flag=True, help="Go on printing until the job stops.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON: with --follow, a value a line.")
@one_job
def logs(job: "Job", seed: int | None, follow: bool, as_json: bool) -> None:
    """Show what a job's code has printed or logged, on any worker.

    \b
      vuelta logs last --follow
      vuelta logs 7 --seed 12
    """
    lines = job.iter_logs(seed=seed, follow=follow)
    if as_json and not follow:
        print_records(lines, "json")
        return
    has_configs, line = len(job.configurations()) > 1, None
    for line in lines:
        print(
            json.dumps(line) if as_json else text.log_line(line, has_configs=has_configs),
            flush=follow,
        )
    if not line:
        which = "" if seed is None else " for that seed"
        warn(f"Job {job.id} has printed nothing{which}.")


def ask_for_trust(shown: Record) -> bool:
    """Show all that would be signed, and ask."""

    def show(line: str) -> None:
        warn(line.expandtabs())

    inputs = {f"input file {digest}": data for digest, data in shown["inputs"].items()}
    for path, content in (shown["files"] | inputs).items():
        show(f"──── {path} ({text.size(len(content))})")
        if b"\0" in content:
            show("This is not text, so it cannot be shown. It may be a program.")
            continue
        # Python also ends a line at a lone carriage return, which must not pass for a comment's.
        for line in content.splitlines():
            show(line.decode(errors="backslashreplace"))
    show(f"──── job {shown['job']} runs {shown['problem']} with")
    for options in (shown["params"], shown["settings"], *shown["configs"]):
        show(compact_unicode(options))
    for word, path in shown["programs"].items():
        show(f"The word {word} of a command stands for {path}.")
    return confirm("Run this as you, here and on every worker with your key?")


COMMANDS = (code, logs)
