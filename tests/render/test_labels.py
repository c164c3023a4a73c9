"""Different settings and figures never look alike once they are written for people."""

import pytest

from vuelta.service.render import html, labels, study_tables, tables

LONG = "x" * 200


def file(path, digest):
    return {"file": path, "sha256": digest * 16}


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.012345, 0.012346, 1000.4], ["0.012345", "0.012346", "1000.4"]),
        ([LONG + "a", LONG + "b"], ["…xxxxxxa", "…xxxxxxb"]),
        ([1, "1"], ["1", '"1"']),
        ([None, "–"], [None, '"–"']),
        (["a b", "a  b"], ['"a b" #1', '"a  b" #2']),
        ([file("a/x", "1"), file("b/y", "2")], ["x", "y"]),
        ([file("a/x", "1"), file("b/x", "2")], ["a/x", "b/x"]),
        ([file("x", "1"), file("x", "2")], ["11111111:x", "22222222:x"]),
    ],
)
def test_different_values_never_look_alike(values, texts):
    assert labels.told_apart(values) == texts


def test_a_setting_that_two_problems_share_is_named_if_it_differs():
    methods = [
        {"problem": name, "algorithm": "a", "code": None, "config": {"budget": budget, name: 1}}
        for name, budget in (("p", 10), ("q", 20))
    ]
    assert labels.of_methods(methods) == ["p budget=10", "q budget=20"]


def test_table_and_a_notebook_keep_close_settings_apart():
    rows = [{"problem": "p", "state": "done", "rate": rate} for rate in (0.012345, 0.012346)]
    assert [row["rate"] for row in tables.sequence(rows)] == ["0.012345", "0.012346"]
    assert ">0.012345<" in html.table(rows)


def test_only_all_is_a_hundred_percent():
    shown = list(map(study_tables._percent, (0, 0.00001, 0.5, 0.9999, 1)))
    assert shown == ["0.0%", "0.001%", "50.0%", "99.99%", "100.0%"]
