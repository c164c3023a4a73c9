"""Reads a page of the manual, and runs its examples in order, as a reader would.

The language of a block says how it is run:

sh       is run, and must succeed
console  each line after `$ ` is run, and must print the lines below it; `…` stands for anything
python   is saved if its first line is `# NAME.py`, and is run otherwise
c        is saved under the name in its first line, `/* NAME.c */`
sql      is run at the end of the page, and must give the rows in its comments
bash     needs another machine, an installation or Docker, and is not run
"""

import re
import subprocess
from pathlib import Path

from sqlalchemy import text

from tests.cluster import signal_whole

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\w+\.py)\n")
LOCAL_LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


def blocks(page, *languages):
    return [each for each in BLOCK.findall(page.read_text()) if each[0] in languages]


def links(page):
    """Yield the file and the anchor of each link that stays within the project."""
    for file, anchor in LOCAL_LINK.findall(page.read_text()):
        yield (page.parent / (file or page.name)).resolve(), anchor


def anchors(page):
    """Return the anchors that GitHub makes of the page's headings."""
    headings = HEADING.findall(BLOCK.sub("", page.read_text()).lower())
    return [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def run_commands(page, folder):
    """Run the page, and return each `$` command with its shown output and its real output."""
    (folder / "examples").symlink_to(ROOT / "examples")
    script, shown = ["set -euo pipefail"], []
    for language, body in blocks(page, "sh", "console", "python", "c"):
        if language == "sh":
            script.append(body)
        elif language == "c":
            (folder / body.split()[1]).write_text(body)
        elif language == "python":
            named = FILE_NAME.match(body)
            name = named[1] if named else f"block{len(script)}.py"
            (folder / name).write_text(body)
            script.append("" if named else f"python {name}")
        else:
            for exchange in f"\n{body}".split("\n$ ")[1:]:
                command, _, output = exchange.partition("\n")
                script.append(f"{{ {command}; }} > output{len(shown)}")
                shown.append((command, output))
    _bash("\n".join(script), folder)
    return [(*each, (folder / f"output{at}").read_text()) for at, each in enumerate(shown)]


def _bash(script, folder):
    with open(folder / "log", "wb") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        shell = subprocess.Popen(["bash", "-xc", script], cwd=folder, process_group=0, **streams)
    try:
        assert shell.wait(600) == 0, (folder / "log").read_text()[-3000:]
    finally:
        signal_whole(shell, 9)


def run_queries(page, database):
    """Run the page's SQL, and yield each query with its shown rows and its real rows."""
    for _, body in blocks(page, "sql"):
        query, *rows = body.strip().split("\n-- ")
        with database.read() as connection:
            found = connection.execute(text(query)).all()
        yield query, "\n".join(rows), "\n".join(" | ".join(map(str, row)) for row in found)


def matches(shown, real):
    pattern = ".*".join(map(re.escape, shown.strip().split("…")))
    return re.fullmatch(pattern, real.strip(), re.DOTALL)
