"""A member with the name of a hook or a flag has its effect, or the job is refused."""

import re

import pytest

from tests.in_process import before_planning
from tests.slicing import solve
from vuelta.service import InputError

GENETIC = """
    class Mine(Evolution):
        name, options = "mine", Size
        def size(self, config): return config["n"]
        def fitness(self, config, genes): return sum(genes)
"""
TRIAL = """
    class Mine(Trial):
        name, options = "mine", Size
        def trial(self, options, seed): return seed
"""
COMMAND = """
    class Mine(Command):
        name, options = "mine", Size
        def argv(self, options, seed): return ["echo", seed]
"""
COVER = """
    class Mine(ExactCover):
        name, options = "mine", Size
        def items(self, options): return [1]
        def cover_options(self, options): return [[1]]
"""
VALUE = "def value(self, state): return state[0]"
BOUNDS = "def bounds(self, config): return 2, 3"


def refused(client, cause, **options):
    with pytest.raises(InputError, match=re.escape(cause)):
        client.submit("mine", n=4, **options)
    return client.jobs() == []


@pytest.mark.parametrize(
    "flag",
    [
        "minimise = True",
        "minimize = 1",
        "minimize = 'yes'",
        "minimize = None",
        "minmize = True",
        "MINIMIZE = True",
        "maximize = False",
        "maximise = 0",
        "lower_is_better = True",
        "direction = 'minimize'",
        "def minimize(self): return True",
        "def __init__(self): self.minimise = True",
    ],
)
@pytest.mark.parametrize("source", [GENETIC, TRIAL, COMMAND, None], ids=range(4))
def test_what_is_nearly_minimize_is_refused(plugin, client, source, flag):
    if source:
        plugin.write(source)
    plugin.add(f"{flag}\n{VALUE}")
    assert refused(client, "`minimize = True`", find=None if source else "best")
    if not source:
        assert solve(client, "mine", n=3).result["count"] == 2


@pytest.mark.parametrize(
    ("members", "value"),
    [
        ("maximize = True", 4),
        ("minimum = 0\n_minimise = True\ndirection = 'north'", 4),
        ("minimize = minimise = True", 2),
    ],
)
def test_a_member_that_does_not_contradict_the_flag_is_left_alone(plugin, client, members, value):
    plugin.add(f"{members}\n{VALUE}")
    assert solve(client, "mine", n=4, find="best").result["value"] == value


def test_a_flag_that_root_sets_is_checked(plugin, client):
    plugin.edit("return [0]", "self.minimize = options.n; return [0]")
    plugin.add(VALUE)
    assert refused(client, "`minimize = True`", find="best")


@pytest.mark.parametrize(
    ("member", "shape", "used_under", "unused_under"),
    [
        ("value = 3", "def value(self, state)", "best", "all"),
        (f"{VALUE}\ndef bound(self, s): pass", "def bound(self, state)", "best", "all"),
        ("def images(self, a, b): pass", "def images(self, options, solution)", "count", "first"),
        ("def picture(self): pass", "def picture(self, options, solution)", "all", "count"),
        ("@staticmethod\ndef undo(state): pass", "def undo(state, move)", "count", None),
        ("def move_label(self, k): pass", "def move_label(self, state, move)", "count", None),
        ("def tables(self): pass", "def tables(self, options)", "count", None),
        ("def moves(self): pass", "def moves(self, state)", "count", None),
        ("past_solution = True", "past_solutions = True", "count", None),
        ("compiled = 'no'", "compiled = False", "count", None),
    ],
)
def test_a_misfit_matters_where_a_search_would_use_it(
    plugin, client, member, shape, used_under, unused_under
):
    plugin.add(member)
    assert refused(client, shape, find=used_under)
    if unused_under:
        assert solve(client, "mine", n=4, find=unused_under).state == "done"


@pytest.mark.parametrize(
    ("source", "member", "cause"),
    [
        (GENETIC, "def bounds(self, cfg): return 2, 3", "def bounds(self, config)"),
        (GENETIC, "def bound(self, config): return 2, 3", "the hook `bounds`"),
        (GENETIC, "def crossover(self, config, a, b, rng): pass", "the hook `mate`"),
        (GENETIC, "def mutation(self, config, genes, rng): pass", "the hook `mutate`"),
        (GENETIC, "population = 7", "default_settings = {'population': 7}"),
        (GENETIC, "bounds = 2, 3", "def bounds(self, config)"),
        (GENETIC, "def mutate(self, genes): pass", "def mutate(self, config, solution, rng)"),
        (GENETIC, "def mate(self, config, a, b): pass", "def mate(self, config, mother,"),
        (GENETIC, "minimize = True\nminimum = 0", "def minimum(self, config)"),
        (GENETIC, "maximum = 4", "def maximum(self, config)"),
        (GENETIC, "def check(self, genes): pass", "def check(self, params, instance, solution)"),
        (GENETIC, "def fitness(self, genes): pass", "def fitness(self, config, solution)"),
        (GENETIC, f"permutation = True\n{BOUNDS}", "makes the genes real"),
        (GENETIC, "def minimum(self, config): return 0", "minimize = True"),
        (GENETIC, "minimize = True\ndef maximum(self, config): return 4", "def minimum("),
        (GENETIC, "def __init__(self): self.minimize = True", "in the body of Mine"),
        (GENETIC, "permutations = True", "permutation = True"),
        (GENETIC, "default_settings = {'budget': 1}", "cannot have 'budget'"),
        (GENETIC, "default_settings = {'crossover_operator': 'order'}", "with these genes"),
        (TRIAL, "def is_solution(self, x): pass", "def is_solution(self, options, solution)"),
        (TRIAL, "tolerate_failures = 1", "tolerate_failures = True"),
        (COMMAND, "def timeout(self): return 1", "def timeout(self, options)"),
        (COVER, "def images(self, solution): pass", "def images(self, options, solution)"),
        (COVER, "secondary_items = [2]", "def secondary_items(self, options)"),
    ],
    ids=lambda text: text.strip()[:24],
)
def test_the_other_classes_refuse_misfits(plugin, client, source, member, cause):
    plugin.write(source)
    plugin.add(member)
    assert refused(client, cause)


def test_what_a_fitness_mentions_changes_nothing(plugin, client):
    plugin.write(GENETIC)
    plugin.edit("sum(genes)", "sum(genes) * self.minimize + 0 * self.bounds(config)[0]")
    plugin.add(f"minimize = True\n{BOUNDS}\ndef check(self, params, instance, genes): pass")
    (run,) = solve(client, "mine", n=2, generations=200, seeds=1).results()
    assert run["best"] == [2, 2]


@pytest.mark.parametrize(
    ("members", "algorithm", "best"),
    [
        (f"minimize = True\n{BOUNDS}", "evolution-1.1", [1, 1, 1]),
        (f"minimize = True\n{BOUNDS}", "evolution-1.1-min", [0, 0, 0]),
        (f"minimize = True\n{BOUNDS}", "evolution-1.1-real", [3, 3, 3]),
        ("minimise = True\ndef bounds(self, cfg): return 2, 3", "evolution-1.1", [1, 1, 1]),
    ],
)
def test_a_stored_job_keeps_the_meaning_that_it_had(
    plugin, client, finish, monkeypatch, members, algorithm, best
):
    plugin.write(GENETIC)
    plugin.add(members)

    def as_an_earlier_release(found):
        found.problem.review_definition, found.problem.trees = lambda: None, (algorithm,)

    before_planning(monkeypatch, as_an_earlier_release)
    job = client.submit("mine", n=3, generations=200, seeds=1)
    finish(job)
    assert [run["best"] for run in job.results()] == [best]
