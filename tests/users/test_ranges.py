"""A range means the same wherever it is taken, and is refused wherever it is not."""

import pytest

from vuelta.service import InputError
from vuelta.service.jobs.planning.seeds import Seeds

IMPORTS = "from typing import *\nfrom pydantic import BeforeValidator\n\nclass Size"
TRIAL = """
    class Mine(Trial):
        name, options = "mine", Size
        def trial(self, options, seed): return seed
"""
FORMS = [
    ("0-2", [0, 1, 2]),
    ("00-2", [0, 1, 2]),
    ("0-0", [0]),
    ("0..2", [0, 1, 2]),
    ("0 – 2", [0, 1, 2]),
    ("-3--1", [-3, -2, -1]),
    ("−1..+1", [-1, 0, 1]),
    ("7,0-1,-4", [7, 0, 1, -4]),
    ("-5", [-5]),
    (["0-1", 5], [0, 1, 5]),
]


@pytest.fixture
def with_option(plugin):
    """Return a function that gives the plug-in an option `k` of some type."""

    def declare(annotation):
        plugin.edit("class Size", IMPORTS)
        plugin.edit("n: int", f"n: int = 2\n    k: {annotation}")

    return declare


def values_of_k(jobs):
    return [job.status()["params"]["k"] for job in jobs]


@pytest.mark.parametrize(("given", "values"), FORMS)
def test_a_search_and_an_experiment_read_alike(plugin, with_option, client, given, values):
    with_option("int")
    assert values_of_k(client.submit_sweep("mine", k=given)) == values
    plugin.write(TRIAL)
    with_option("int")
    assert [each["k"] for each in client.submit("mine", k=given).configurations()] == values


@pytest.mark.parametrize(
    "annotation",
    [
        "int | None = None",
        "int | float",
        "int | Literal['auto']",
        "NewType('K', int)",
        "Annotated[int, Field(ge=0)]",
        "Annotated[int, BeforeValidator(lambda given: str(given).strip())]",
    ],
)
def test_every_kind_of_whole_number(with_option, client, annotation):
    with_option(annotation)
    assert values_of_k(client.submit_sweep("mine", k="0-2")) == [0, 1, 2]


@pytest.mark.parametrize(
    ("annotation", "given", "value"),
    [
        ("float", "1e-3", 0.001),
        ("int | float", "-1e-3", -0.001),
        ("str", "0-5", "0-5"),
        ("int | str", "0-5", "0-5"),
        ("list[int]", ["0", "-5"], [0, -5]),
        ("tuple[str, int]", ["0-5", "1"], ["0-5", 1]),
        ("Annotated[int, BeforeValidator(lambda k: sum(map(int, str(k).split('-'))))]", "0-5", 5),
    ],
)
def test_what_is_one_value(with_option, client, annotation, given, value):
    with_option(annotation)
    assert values_of_k(client.submit_sweep("mine", k=given)) == [value]


@pytest.mark.parametrize(
    ("annotation", "given", "cause"),
    [
        ("list[int]", ["0-5"], "repeating the option"),
        ("dict[str, int] | None", {"a": "0-5"}, "entries apart"),
        ("float", "0-5", "only whole numbers"),
        ("float", "0.1-0.5", "only whole numbers"),
        ("int", "0-5.0", "write it as"),
        ("int", "0--5", "from 0 down to -5"),
    ],
)
def test_what_has_no_range(with_option, client, annotation, given, cause):
    with_option(annotation)
    with pytest.raises(InputError, match=cause):
        client.submit_sweep("mine", k=given)


@pytest.mark.parametrize("call", ["submit", "estimate", "trace", "check_problem"])
def test_calls_that_take_one_value(with_option, client, call):
    with_option("int")
    for options in ({"k": "0-5"}, {"k": 1, "keep": "0-0"}):
        with pytest.raises(InputError, match="takes one number here"):
            getattr(client, call)("mine", **options)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n": "10,000"}, "write 1000"),
        ({"n": "1-" + "9" * 25}, "limit of 100,000"),
        ({"n": 1, "seeds": "1-1,000"}, "write 1000"),
        ({"n": 1, "seeds": "-3-5"}, "start at 0"),
    ],
)
def test_an_experiments_faulty_ranges(plugin, client, settings, cause):
    plugin.write(TRIAL)
    with pytest.raises(InputError, match=cause):
        client.submit("mine", **settings)


def test_seeds_and_boards(client):
    assert Seeds.parse("0-2, 5..6, 8–9").ranges == [[0, 2], [5, 6], [8, 9]]
    boards = client.submit("warnsdorff", board="5-6,3x4-3x5").configurations()
    assert [each["board"] for each in boards] == ["5x5", "6x6", "3x4", "3x5"]


def test_a_negative_range_is_no_option_of_the_command(with_option, vuelta):
    with_option("int")
    assert [job["params"]["k"] for job in vuelta.json("submit", "mine", "-2--1")] == [-2, -1]
    assert "--colour" in vuelta("submit", "mine", "-2", "--colour", code=2).stderr
