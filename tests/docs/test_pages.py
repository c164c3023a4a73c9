"""The manual's examples print what it shows, its links resolve, and its index is whole."""

import os
import re
import shutil

import pytest

from tests.conftest import require
from tests.docs import pages
from tests.docs.reference import reference

DOCS = pages.ROOT / "docs"
README = pages.ROOT / "README.md"
PAGES = [README, pages.ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if pages.blocks(page, "sh", "console", "python")]
WITH_REAL_PROGRAM = README, DOCS / "tutorials/your-program.md"
"""One page tests the lazy imports of the real program, and the other kills a worker."""


def path_in_project(page):
    return str(page.relative_to(pages.ROOT))


def check_examples(page, folder, client):
    for program in ("cc", "nauty-geng", "minizinc"):
        if re.search(rf"""[ "]{program}[ "]""", str(pages.blocks(page, "console", "python"))):
            require(shutil.which(program), program)
    exchanges = [*pages.run_commands(page, folder), *pages.run_queries(page, client._database)]
    for command, shown, real in exchanges:
        assert pages.matches(shown, real), f"{command}\n{real}"


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=path_in_project)
def test_the_examples_work(page, tmp_path, client, warm, monkeypatch, request):
    if page == DOCS / "tutorials/study.md":  # Its reader has downloaded these files.
        shutil.copytree(request.getfixturevalue("corpus") / "tsp", tmp_path, dirs_exist_ok=True)
    if page not in WITH_REAL_PROGRAM:
        monkeypatch.setenv("PATH", str(warm), prepend=os.pathsep)
    monkeypatch.delenv("VUELTA_PLUGINS")
    check_examples(page, tmp_path, client)


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    "name", ["tutorials/long-count.md", "tutorials/your-program.md", "reference/sql.md"]
)
def test_they_work_on_a_cluster(name, tmp_path, db, redis, client, warm, monkeypatch):
    if DOCS / name not in WITH_REAL_PROGRAM:
        monkeypatch.setenv("PATH", str(warm), prepend=os.pathsep)
    monkeypatch.setenv("VUELTA_BROKER", redis.url)
    check_examples(DOCS / name, tmp_path, client)


def test_the_reference_is_that_of_the_commands():
    assert (DOCS / "reference/cli.md").read_text() == reference()


@pytest.mark.parametrize("page", PAGES, ids=path_in_project)
def test_links_lead_somewhere(page):
    for target, anchor in pages.links(page):
        assert target.exists(), target
        if anchor:
            assert anchor in pages.anchors(target), target


def test_the_index_links_to_every_page():
    index = DOCS / "README.md"
    linked = {target for target, _ in pages.links(index)}
    assert {page.resolve() for page in DOCS.rglob("*.md") if page != index} - linked == set()
