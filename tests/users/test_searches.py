"""What a plain search may be: its states, its solutions, its options and its hooks."""

import json
import xml.etree.ElementTree as xml
from itertools import permutations

import pytest

from tests.slicing import solve, work_at_random
from vuelta.service import InputError

PARTITIONS = """
    class Mine(Backtracking):
        name = "mine"
        options = Size

        def root(self, options):
            self.n = options.n
            return []

        def moves(self, state):
            return range(len(state) + 1)

        def play(self, state, at):
            number = sum(map(len, state)) + 1
            state[at].append(number) if at < len(state) else state.append([number])

        def is_solution(self, state):
            return sum(map(len, state)) == self.n
"""
MIRRORED = """
    def images(self, options, solution):
        return [[options.n + 1 - k for k in reversed(solution)]]
"""


def mismatches(rows):
    return {each["check"]: each["detail"] for each in rows if each["outcome"] == "mismatch"}


@pytest.mark.plugins("costas", "costas_compiled")
@pytest.mark.parametrize("name", ["costas", "costas-compiled"])
def test_costas_arrays_and_their_classes(client, name):
    jobs = client.submit_sweep(name, n=range(1, 8), find="all")
    counted = client.submit(name, n=7)
    work_at_random(client, seed=1, nodes=300)
    assert list(client.terms(jobs).values()) == [1, 2, 4, 12, 40, 116, 200]
    assert list(client.terms(jobs, column="distinct").values()) == [1, 1, 1, 2, 6, 17, 30]
    assert jobs[-1].count_solutions(distinct=True) == counted.result["distinct"] == 30
    assert mismatches(jobs[-1].verify()) == mismatches(client.check_problem(name, n=6)) == {}


@pytest.mark.plugins("costas")
def test_labels_properties_and_pictures(client, tmp_path):
    job = solve(client, "costas", n=5, find="all")
    assert [row["branch"] for row in job.results()] == [f"r1c{c}" for c in range(1, 6)]
    symmetric = [row["solution"] for row in job.solutions("symmetric")]
    assert len(symmetric) == 4 == 40 - job.count_solutions("not symmetric")
    assert all(each[each[row] - 1] == row + 1 for each in symmetric for row in range(5))
    _, picture = next(job.iter_pictures("symmetric"))
    assert [row.index("●") + 1 for row in picture.cells] == symmetric[0]
    client.report(job, path=tmp_path / "report.html")
    assert "data:image/svg" in (tmp_path / "report.html").read_text()


def test_a_pictures_text_stays_text(plugin, client, vuelta, tmp_path):
    plugin.add("""
        def picture(self, options, solution):
            return Board([["<b>$x$", None], ["\\x1b[31m"]], coloured=True)
    """)
    job = solve(client, "mine", n=2, find="all")
    job.draw(tmp_path / "a.svg")
    xml.parse(tmp_path / "a.svg")
    assert "\\x1b[31m" in vuelta("solutions", "last").stdout


def test_distinct_without_images_is_refused(plugin, client):
    job = solve(client, "mine", n=4, find="all")
    with pytest.raises(InputError, match="no symmetry is known"):
        job.solutions(distinct=True)


def test_images_need_not_hold_the_solution_itself(plugin, client):
    plugin.add(MIRRORED)
    deranged = [p for p in permutations(range(1, 7)) if all(k != at for at, k in enumerate(p, 1))]
    classes = {min(p, tuple(7 - k for k in reversed(p))) for p in deranged}
    assert solve(client, "mine", n=6).result["distinct"] == len(classes)


def test_images_that_are_no_solutions_give_no_distinct_count(plugin, client):
    plugin.add(MIRRORED)
    plugin.edit("k != place", "k != place and (place, k) != (1, 2)")
    result = solve(client, "mine", n=6).result
    assert (result["count"], result["distinct"]) == (212, None)
    assert "not among them" in result["message"]
    assert "does not find" in mismatches(client.check_problem("mine", n=5))["images"]


def test_images_that_are_no_group_are_refused(plugin, client, finish):
    plugin.add("def images(self, options, solution): return [solution[1:] + solution[:1]]")
    job = client.submit("mine", n=4)
    finish(job)
    assert "every symmetry" in job.status()["error"]


def test_rows_may_be_ragged_and_differ_only_in_shape(db, plugin, client, tmp_path):
    plugin.write(PARTITIONS)
    job = solve(client, "mine", n=4, find="all")
    found = [row["solution"] for row in job.solutions()]
    assert len(found) == 15
    assert all(each in found for each in ([[1, 2], [3, 4]], [[1, 2, 3, 4]], [[1], [2, 3, 4]]))
    assert job.count_solutions("r2c2=4") == sum(
        (each[1:2] and each[1][1:2] == [4]) or 0 for each in found
    )
    assert mismatches(job.verify()) == {}
    assert job.draw(tmp_path / "a.png")["drawn"] == 12


@pytest.mark.parametrize("stored", ["[0.5]", "[[1], 2]", "[2**63]", "[[2**63], []]", "{1}", "'1'"])
def test_what_is_no_solution_is_named(plugin, client, finish, stored):
    plugin.add(f"def solution(self, state): return {stored}")
    job = client.submit("mine", n=2, find="all")
    finish(job)
    assert "a solution must be 64-bit integers" in job.status()["error"]
    assert "64-bit" in mismatches(client.check_problem("mine", n=2))["no errors"]


@pytest.mark.parametrize("keeping", ["self.n", "type(self).n", "globals()['N']"])
def test_jobs_that_take_turns_each_keep_their_options(plugin, client, keeping):
    plugin.write(PARTITIONS.replace("self.n", keeping))
    jobs = client.submit_sweep("mine", n=[5, 6, 7])
    work_at_random(client, seed=2)
    assert [job.result["count"] for job in jobs] == [52, 203, 877]


@pytest.mark.parametrize(
    "root",
    [
        "{'rows': [], 'free': {1}}",
        "[[], 0]",
        "([], ())",
        "__import__('numpy').zeros(2)",
        "Size(n=1)",
    ],
)
def test_a_copy_of_a_state_shares_nothing_that_can_change(root):
    from copy import deepcopy

    from vuelta.service.plugins import Options
    from vuelta.service.plugins.search.copying import copier_for

    state = eval(root, {"Size": type("Size", (Options,), {"__annotations__": {"n": int}})})
    copy = copier_for(state)(state)()
    assert repr(copy) == repr(deepcopy(state))
    assert copy is not state
    if isinstance(state, list | tuple | dict):
        key = "rows" if isinstance(state, dict) else 0
        assert copy[key] is not state[key]


def test_an_undo_that_leaves_something_fails_the_job(plugin, client, finish):
    plugin.add("def undo(self, state, move): state[state.index(move)] = move if move == 3 else 0")
    job = client.submit("mine", n=5)
    finish(job)
    assert "undo does not restore" in job.status()["error"]


def test_check_problem_sees_a_set_of_strings(plugin, client):
    assert mismatches(client.check_problem("mine", n=5)) == {}
    plugin.edit("range(1, len(state) + 1)", "map(int, {str(k + 1) for k in range(len(state))})")
    assert "sort any set" in mismatches(client.check_problem("mine", n=6))["other processes"]


@pytest.mark.parametrize("option", ["limit", "find", "keep", "strategy", "name", "priority", "db"])
def test_an_option_named_like_one_of_ours(plugin, vuelta, option):
    plugin.edit("n: int", f"{option}: int = 2")
    plugin.edit("options.n", f"options.{option}")
    ours = {"find": "all", "strategy": "textbook", "name": "x", "db": "other.db"}.get(option, 5)
    job = vuelta.json("submit", "mine", f"--{option}", 4, f"--vuelta-{option}", ours)
    assert job["params"] == {option: 4}
    assert job.get(option, ours) == ours
    assert (vuelta.folder / "other.db").exists() == (option == "db")


def test_such_options_from_python(plugin, client):
    plugin.edit("n: int", "limit: int\n    name: str = ''\n    priority: int = 9")
    plugin.edit("options.n", "options.limit")
    job = solve(client, "mine", limit=4, vuelta_limit=3, name="x", priority=0, vuelta_name="y")
    assert (job.result["count"], job.status()["name"]) == (3, "y")
    assert job.status()["params"] == {"limit": 4, "name": "x", "priority": 0}
    status = client.submit("mine", {"limit": 4, "name": "own"}, name="ours").status()
    assert (status["params"]["name"], status["name"]) == ("own", "ours")
    with pytest.raises(InputError, match="vuelta_name="):
        client.submit("mine", {"limit": 4}, name="whose")


def test_a_plugins_own_processes_and_seconds(plugin, client, vuelta):
    plugin.edit("n: int", "processes: int = 1\n    seconds: int = 1")
    plugin.edit("options.n", "(options.processes + options.seconds)")
    assert client.run("mine", processes=3, vuelta_processes=1).result["count"] == 9
    assert client.estimate("mine", seconds=4)["solutions"] == 44
    assert vuelta.json("estimate", "mine", "--vuelta-seconds", 4)["solutions"] == 1


def test_an_input_file_is_stored_with_the_job(db, plugin, client, finish, tmp_path):
    plugin.edit("n: int", "file: InputFile")
    plugin.edit(
        "[0] * options.n",
        "[0] * len(options.file.text.split('\\n')) * (options.file.name == 'a.txt')",
    )
    (file := tmp_path / "a.txt").write_bytes("\ufeffé\r\nb\0\rc\nd".encode())
    job = client.submit("mine", file=file, find="all")
    file.unlink()
    assert finish(job)["count"] == 9
    assert "é" not in json.dumps(job.status(), ensure_ascii=False)
    assert client.table()[0]["file"] == str(file)
    assert mismatches(job.verify(recount=True, processes=1)) == {}


@pytest.mark.plugins("latin")
def test_a_bad_input_file_stores_nothing(plugin, client, tmp_path):
    plugin.edit("n: int", "file: InputFile = 'absent.txt'")
    (tmp_path / "latin").write_bytes(b"\xe9")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(10**10)
    for file, cause in ((None, "cannot read absent"), ("latin", "not UTF-8"), ("huge", "20 MB")):
        with pytest.raises(InputError, match=cause):
            client.submit("mine", file=file and tmp_path / file)
    assert client.jobs() == []


def test_experiments_take_input_files(plugin, client, finish, tmp_path):
    plugin.write("""
        class File(Options):
            file: InputFile

        class Mine(Evolution):
            name, options = "mine", File

            def size(self, config):
                return len(config["file"].text)

            def fitness(self, config, genes):
                return sum(str(gene) == bit for gene, bit in zip(genes, config["file"].text))

            def check(self, config, instance, genes):
                return None if self.fitness(config, genes) == len(genes) else "no"
    """)
    for name, bits in (("a", "0110"), ("b", "101")):
        (tmp_path / name).write_text(bits)
    job = client.submit("mine", file=[tmp_path / "a", tmp_path / "b"], seeds=1, generations=30)
    finish(job.resume(restart=True))
    assert [row["best_fitness"] for row in job.results()] == [4, 3]
    assert mismatches(job.verify()) == {}


@pytest.mark.parametrize("root", ["[None] * 3", "(None,) * 3"])
def test_an_object_that_a_move_adds_to_a_state_is_copied(plugin, client, root):
    plugin.write(f"""
        class Bin:
            balls = 0

        class Mine(Backtracking):
            name, options = "mine", Size

            def root(self, options):
                return {root}

            def moves(self, state):
                return range(3)

            def play(self, state, at):
                bins = [each or Bin() for each in state]
                bins[at].balls += 1
                return type(state)(bins)

            def is_solution(self, state):
                return sum(each.balls for each in state if each) >= 4

            def solution(self, state):
                return [each.balls for each in state]
    """)
    assert solve(client, "mine", n=0).result["count"] == 3**4


def test_root_is_called_once_on_an_instance_and_may_set_its_flags(plugin, client):
    plugin.write("""
        class Mine(Backtracking):
            name, options = "mine", Size

            def __init__(self):
                self.letters = []

            def root(self, options):
                self.letters += range(options.n)
                self.past_solutions = True
                return []

            def moves(self, state):
                return self.letters * (len(state) < 2)

            def play(self, state, letter):
                state.append(letter)

            def is_solution(self, state):
                return bool(state)
    """)
    jobs = client.submit_sweep("mine", n=[3, 4])
    work_at_random(client, seed=1, nodes=2)
    assert [job.result["count"] for job in jobs] == [3 + 9, 4 + 16]


def test_a_numpy_state_is_verified_as_one(plugin, client):
    plugin.edit("[0] * options.n", "__import__('numpy').zeros(options.n, int)")
    plugin.edit("0 not in state", "state.all()")
    plugin.path.write_text(plugin.path.read_text().replace("state.index", "list(state).index"))
    assert mismatches(solve(client, "mine", n=4, find="all").verify()) == {}
