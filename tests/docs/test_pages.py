import os
import re
import shutil

import pytest

from tests.docs import pages
from tests.docs.reference import reference

DOCS = pages.ROOT / "docs"
PAGES = [pages.ROOT / "README.md", pages.ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if pages.blocks(page, "sh", "console", "python")]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")


def follow(page, folder, client):
    exchanges = [*pages.run_commands(page, folder), *pages.run_queries(page, client._database)]
    for command, shown, real in exchanges:
        assert pages.matches(shown, real), f"{command}\n{real}"


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_work(page, tmp_path, client, warm, monkeypatch, request):
    if page.name == "studies.md":  # Its reader has downloaded these.
        shutil.copytree(request.getfixturevalue("corpus") / "tsp", tmp_path, dirs_exist_ok=True)
    if page.name != "README.md":  # One page keeps the real program, to test its lazy imports.
        monkeypatch.setenv("PATH", str(warm), prepend=os.pathsep)
    monkeypatch.delenv("VUELTA_PLUGINS")
    follow(page, tmp_path, client)


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
@pytest.mark.parametrize("name", ["long-counts.md", "sql.md"])
def test_they_work_on_a_cluster(name, tmp_path, db, redis, client, warm, monkeypatch):
    monkeypatch.setenv("PATH", str(warm), prepend=os.pathsep)
    monkeypatch.setenv("VUELTA_BROKER", redis.url)
    follow(DOCS / name, tmp_path, client)


def test_the_reference_is_that_of_the_commands():
    assert (DOCS / "cli.md").read_text() == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in LINK.findall(page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
