"""Which files make up a model, and that its job needs none of them afterwards."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.minizinc.models import QUEENS, faults
from vuelta.service import InputError

ONLY_FOUR, ABOVE_ONE = "constraint x > 3;", "constraint x > 1;"


def including(name):
    return f'include "{name}"; var 1..4: x;'


# A text is a file's content, and a path is the target of a link. Each model has one solution.
LAYOUTS = {
    "data in a folder": {"a/m.mzn": including("data/w.dzn"), "a/data/w.dzn": ONLY_FOUR},
    "any suffix includes": {
        "a/m.mzn": including("outer.rules"),
        "a/outer.rules": 'include "../b/inner.rules";',
        "b/inner.rules": ONLY_FOUR,
    },
    "by way of the parent": {"a/m.mzn": including("../a/c.mzn"), "a/c.mzn": ONLY_FOUR},
    "the library first": {
        "a/m.mzn": Path("../b/m.mzn"),
        "b/m.mzn": including("circuit.mzn") + ONLY_FOUR,
        "b/circuit.mzn": "constraint false;",
    },
    "a linked model": {
        "a/m.mzn": Path("../b/real"),
        "a/c.mzn": ABOVE_ONE,
        "b/real": including("c.mzn"),
        "b/c.mzn": ONLY_FOUR,
    },
    "a linked include": {
        "a/m.mzn": including("outer.mzn"),
        "a/outer.mzn": Path("../b/outer.mzn"),
        "a/c.mzn": ABOVE_ONE,
        "b/outer.mzn": 'include "c.mzn";',
        "b/c.mzn": ONLY_FOUR,
    },
    "a linked folder": {
        "b/a/m.mzn": including("../c.mzn"),
        "b/c.mzn": ONLY_FOUR,
        "c.mzn": ABOVE_ONE,
        "a": Path("b/a"),
    },
}


def lay_out(files):
    """Save some files and links, and return the path of the model."""
    for name, content in files.items():
        (file := Path("project", name)).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            file.symlink_to(content)
        else:
            file.write_text(content)
    return "project/a/m.mzn"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_model_includes_what_minizinc_would_and_then_its_stored_copy(client, layout):
    model = lay_out(LAYOUTS[layout])
    listed = subprocess.check_output(["minizinc", "--solver", "gecode", "-a", model], text=True)
    job = client.submit("minizinc", model=model, find="all")
    shutil.rmtree("project")
    job.resume(here=True)
    assert job.result["count"] == listed.count("----------") == 1
    assert not faults(job.verify())


def test_an_include_by_an_absolute_path_is_refused(client, tmp_path):
    model = lay_out({"a/m.mzn": including(tmp_path / "project/c.mzn"), "c.mzn": ONLY_FOUR})
    with pytest.raises(InputError, match=r"m\.mzn includes .*c\.mzn by an absolute path"):
        client.submit("minizinc", model=model)


def test_two_files_for_one_stored_path_are_refused(client):
    both = 'include "c.mzn";' + including("outer.mzn")
    model = lay_out(LAYOUTS["a linked include"] | {"a/m.mzn": both})
    with pytest.raises(InputError, match=r"two of these files are called c\.mzn"):
        client.submit("minizinc", model=model)


def test_a_circle_of_links_is_refused(client):
    model = lay_out({"a/m.mzn": including("again/m.mzn"), "a/again": Path(".")})
    with pytest.raises(InputError, match="included by two paths"):
        client.submit("minizinc", model=model)


def test_data_and_included_files_are_stored_with_the_job(client):
    Path("parts").mkdir()
    Path("parts/queens.mzn").write_text(QUEENS)
    Path("model.mzn").write_text('include "parts/queens.mzn";')
    Path("five.dzn").write_text("n = 5;")
    job = client.submit("minizinc", model="model.mzn", data="five.dzn", find="all")
    for file in ("parts/queens.mzn", "model.mzn", "five.dzn"):
        Path(file).unlink()
    job.resume(here=True)
    assert job.result["count"] == 10
    assert not faults(job.verify())


def test_files_may_begin_with_a_byte_order_mark(solve):
    Path("parts").mkdir()
    Path("parts/all.mzn").write_text('include "queens.mzn";', "utf-8-sig")
    Path("parts/queens.mzn").write_text(QUEENS, "utf-8-sig")
    Path("five.dzn").write_text("n = 5;", "utf-8-sig")
    assert solve('\ufeffinclude "parts/all.mzn";', data="five.dzn").result["count"] == 10


def test_a_file_that_only_a_comment_includes_is_not_stored(solve, vuelta):
    Path("draft.mzn").write_text("")
    solve('% include "draft.mzn";\n/* include "draft.mzn";\n*/ var 1..3: x;')
    listed = vuelta("code", 1).stdout
    assert "model.mzn" in listed
    assert "draft.mzn" not in listed
