"""A job takes its code along: the plug-in, the user's modules, carried files and programs."""

import os
import shutil
import sys
import textwrap

import pytest

from tests.in_process import before_planning
from tests.slicing import solve
from tests.users.conftest import HEADER
from vuelta.service import InputError
from vuelta.service.plugins.code import code
from vuelta.service.plugins.code import programs as programs_module
from vuelta.service.submission import quick_check

NUMBER = """
    class Mine(Trial):
        name = "mine"
        def trial(self, options, seed): return NUMBER
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Return a function that writes files into a user's folder, and returns the plug-in's path."""
    monkeypatch.delenv("VUELTA_PLUGINS")

    def write(plugin, name="mine.py", **others):
        files = {name: HEADER + textwrap.dedent(plugin)}
        files |= {path.replace("__", "/").replace("_", "."): text for path, text in others.items()}
        for path, text in files.items():
            (file := tmp_path / "project" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            file.chmod(0o755 if text.startswith("#!") else 0o644)
        return tmp_path / "project" / name

    return write


def number(expression, before=""):
    return f"{before}\n{textwrap.dedent(NUMBER).replace('NUMBER', expression)}"


def command(words, before=""):
    argv = f"def argv(self, options, seed): return {words}"
    return f"{before}\nclass Mine(Command):\n    name = 'mine'\n    {argv}\n"


def fitness(job):
    return [row["error"] or row["best_fitness"] for row in job.results()]


def stored(job):
    return [each["path"] for each in job.code()["files"]]


def test_a_worker_elsewhere_runs_a_file_that_it_has_never_seen(db, project, vuelta, client):
    """Give the worker a stale module of the same name, and delete the user's files first."""
    (elsewhere := vuelta.folder / "elsewhere").mkdir()
    (elsewhere / "helper.py").write_text("ONE = 0")
    cache = str(elsewhere / "cache")
    top = "import helper\nfrom deep import inner\nTABLE, MORE = carried('t.txt'), carried('more')"
    total = "helper.ONE + inner.TEN + int(TABLE.read_text()) + int((MORE / 'a/b').read_text())"
    file = project(
        number(total, top),
        helper_py="ONE = 1",
        deep__inner_py=f"{HEADER}TEN = len(carried('x').read_text())",
        deep__x="0123456789",
        t_txt="100",
        more__a__b="1000",
        more___secret="no",
        unused_py="",
    )
    submitted = vuelta("submit", file, "--seeds", 1)
    shutil.rmtree(file.parent)
    vuelta.start("worker", "-j", 1, PYTHONPATH=str(elsewhere), NUMBA_CACHE_DIR=cache)
    job = client.job(submitted.stdout).wait(120)
    assert fitness(job) == [1111]
    files = ["deep/inner.py", "deep/x", "helper.py", "mine.py", "more/a/b", "t.txt"]
    assert stored(job) == files
    assert ", ".join(files) in submitted.stderr


def test_one_of_several_problems_is_picked_by_name(project, client):
    file = project(number("1") + number("2").replace("Mine", "Yours").replace("mine", "yours"))
    with pytest.raises(InputError, match=r"several problems: give .*mine.py:mine or .*py:yours"):
        client.submit(file)
    job = solve(client, f"{file}:yours", seeds=1)
    assert (fitness(job), job.command()) == ([2], "vuelta run mine.py:yours --seeds 1")
    with pytest.raises(InputError, match="there is no such file"):
        client.submit("absent.py")


@pytest.mark.parametrize("name", ["queue.py", "numpy.py", "my-walks.v2.py"])
def test_a_file_may_have_any_name(project, client, name):
    file = project(number("queue.Queue(numpy.int8(7)).maxsize", "import numpy, queue"), name)
    assert fitness(client.run(file, seeds=1, processes=1)) == [7]


def test_modules_from_other_folders_and_by_name_are_carried(project, client, tmp_path):
    (tmp_path / "lib").mkdir()
    (far := tmp_path / "lib/far.py").write_text("ONE = 1")
    top = f"import importlib, sys\nsys.path.insert(0, {str(far.parent)!r})\nimport far"
    file = project(
        number("far.ONE + near.TEN", f"{top}\nnear = importlib.import_module('near')"),
        near_py="TEN = 10",
    )
    job = client.submit(file, seeds=1)
    far.write_text("ONE = 222")
    assert fitness(job.resume(here=True, processes=1)) == [11]


def test_a_carried_file_counts_in_the_fingerprint_and_may_lie_above(project, client, tmp_path):
    file, jobs = project(number("len(TABLE.read_text())", "TABLE = carried('../t.py')")), []
    for text in ("# a", "# ab"):
        (tmp_path / "t.py").write_text(text)
        jobs.append(solve(client, file, seeds=1))
    assert [row["fitness_best"] for row in client.stats(jobs)] == [3, 4]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("carried('absent.txt')", "there is no .*absent.txt"),
        ("carried('.env')", "hidden"),
        ("carried('.')", "name a file"),
        ("carried('/etc/hostname')", "from the module's folder"),
        ("open(__file__[:-7] + 't.txt').read()", r"opens t.txt.*carried\('t.txt'\)"),
        ("import numpy; numpy.loadtxt(__file__[:-7] + 't.txt')", r"carried\('t.txt'\)"),
    ],
)
def test_what_cannot_go_along_is_refused(project, client, line, cause):
    with pytest.raises(InputError, match=cause):
        client.submit(project(number("1", line), t_txt="1", _env="secret"))
    assert client.jobs() == []


@pytest.mark.parametrize("method", ["root(self, options)", "play(self, state, k)"])
def test_a_search_that_opens_a_file_beside_itself_is_refused(plugin, client, monkeypatch, method):
    monkeypatch.chdir(plugin.path.parent)
    # Only the quick check calls `play`, and it gives no verdict once its time is up.
    before_planning(monkeypatch, lambda found: setattr(quick_check, "SECONDS", 60))
    plugin.path.with_name("t4.txt").write_text("")
    plugin.edit(f"{method}:\n", f"{method}:\n        open(f't{{4}}.txt').close()\n")
    with pytest.raises(InputError, match=r"FILE = carried\('t4.txt'\)"):
        client.submit("mine", n=4)
    assert client.check_problem("mine", n=4)[-1]["check"] == "files"


def test_a_file_that_an_option_names_is_the_users_affair(plugin, client, monkeypatch):
    monkeypatch.chdir(plugin.path.parent)
    plugin.path.with_name("data").mkdir()
    (data := plugin.path.with_name("data") / "large").write_text("")
    os.utime(data, (0, 0))
    plugin.add("note = 'data'")
    plugin.edit("    n: int\n", "    n: int\n    path: str\n")
    plugin.edit("return [0] *", "open(options.path).close(); return [0] *")
    job = client.run("mine", n=3, path="data/large", processes=1)
    assert (job.state, stored(job)) == ("done", ["mine.py"])


@pytest.mark.parametrize(
    "reading",
    [
        "int(Path(__file__).with_name('t.txt').read_text())",
        "(HERE / 't.txt').exists()",
        "len(list((HERE / 'data').glob('*')))",
        "len(list(HERE.glob('data/*.txt')))",
        "len(os.listdir(os.path.join(HERE, 'data')))",
        "AT_IMPORT",
    ],
)
def test_a_trial_that_needs_its_folder_is_refused(project, client, reading):
    top = "import os\nfrom pathlib import Path\nHERE = Path(__file__).parent"
    if reading == "AT_IMPORT":
        top += "\nAT_IMPORT = len(list(HERE.glob('d' + 'ata/*')))"
    with pytest.raises(InputError, match=r"carried\('(t.txt|data)'\)"):
        client.submit(project(number(reading, top), t_txt="5", data__a_txt=""))


@pytest.mark.parametrize(
    ("reading", "mend"),
    [
        ("int(open('t.txt').read())", "carried('t.txt')"),
        ("len(glob.glob('data/*.txt'))", "carried('data')"),
        ("len(os.listdir(os.path.dirname(__file__)))", "lists its own folder"),
        ("len(open(__file__[:-7] + f't{seed}.txt').read())", "carried('t1.txt')"),
        ("len(carried(f't{seed}.txt').read_text())", "at the top level"),
    ],
)
def test_a_run_that_needs_it_fails_and_goes_on_once_mended(
    project, client, monkeypatch, reading, mend
):
    file = project(number(reading, "import glob, os"), t_txt="5", data__a_txt="")
    for each in file.parent.rglob("*"):
        os.utime(each, (0, 0))
    monkeypatch.chdir(file.parent)
    job = client.run(file, seeds=1, processes=1)
    assert mend in job.status()["error"]
    project(number("len(list(DATA.glob('*')))", "DATA = carried('data')"))
    assert fitness(job.resume(here=True, processes=1)) == [1]


@pytest.mark.parametrize(
    ("asking", "top"),
    [
        ("os.path.exists('t.txt')", ""),
        ("os.path.isfile(NAME)", "NAME = 't.txt'"),
        ("FILE.is_file()", "NAME: str = 't.txt'\nFILE = pathlib.Path(NAME)"),
        ("os.access(Names.table, os.R_OK)", "class Names: table = 't.txt'"),
    ],
)
def test_asking_whether_an_uncarried_file_exists_is_refused(project, client, asking, top):
    file = project(number(f"int({asking})", f"import os, pathlib\n{top}"), t_txt="5")
    with pytest.raises(InputError, match=r"carried\('t.txt'\)"):
        client.submit(file, seeds=1)


def test_a_run_may_read_back_its_own_output(project, client, monkeypatch, caplog):
    file = project(
        number("os.system('echo 7 > out') or int(open('out').read())", "import os"), out=""
    )
    monkeypatch.chdir(file.parent)
    assert fitness(client.run(file, seeds=1, processes=1)) == [7]
    assert "mine.py names out" in caplog.text


def test_the_size_has_a_limit(project, client):
    file = project(number("1", "carried('large')"))
    with open(file.with_name("large"), "wb") as large:
        large.truncate(code.MOST_MEGABYTES * 10**6)
    with pytest.raises(InputError, match=r"limit of 100 MB.*large"):
        client.submit(file)


def test_each_content_is_stored_once_and_goes_with_its_last_job(db, project, client):
    def files():
        with client._database.read() as connection:
            return connection.exec_driver_sql("SELECT count(*) FROM code_file").scalar()

    first, same = (client.submit(project(number("1", "carried('t')"), t="x")) for _ in range(2))
    edited = client.submit(project(number("2", "carried('t')")))
    counts = [files()]
    for job in (first, same, edited):
        job.delete()
        counts.append(files())
    assert counts == [5, 5, 3, 0]  # Each version has a manifest too.


@pytest.mark.parametrize(
    "words", ["['./solver']", "['sh', 'solver']", "[__file__[:-7] + 'solver']", "[PATH]"]
)
def test_a_command_keeps_its_program_through_a_rebuild(project, client, monkeypatch, words):
    path = project("").with_name("solver")
    file = project(command(words, f"PATH = {str(path)!r}"), solver="#!/bin/sh\necho 1")
    monkeypatch.chdir(file.parent)
    old = client.submit(file, seeds=1)
    path.write_text("#!/bin/sh\necho 2")
    new = solve(client, file, seeds=1)
    assert (fitness(old), fitness(new), stored(old)) == ([1], [2], ["mine.py", "solver"])
    assert len(client.stats(old, new)) == 2


def test_a_command_takes_no_data_and_no_hidden_file(project, client, monkeypatch):
    file = project(command("['cat', 'data.txt']"), data_txt="1", _hidden="#!/bin/sh\necho 1")
    monkeypatch.chdir(file.parent)
    with pytest.raises(InputError, match=r"carried\('data.txt'\)"):
        client.submit(file)
    assert stored(client.submit(project(command("['./.hidden']")))) == ["mine.py"]


def test_an_installed_program_that_changes_is_seen(project, client, half_done, finish, monkeypatch):
    file = project(command("['solver']"))
    (folder := file.parents[1] / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    (program := folder / "solver").write_text("#!/bin/sh\necho 1")
    program.chmod(0o755)
    job = half_done(file, slices=1, seeds="1-4")
    assert job.code()["differed"] == []
    program.write_text("#!/bin/sh\necho 22")
    finish(job.resume())
    assert job.code()["differed"] == ["solver"]
    client.report(job, path=folder / "report.html")
    assert "The workers differed in solver." in (folder / "report.html").read_text()


def test_the_code_comes_back_with_the_versions_that_ran_it(project, vuelta, client):
    file = project(number("helper.ONE", "import helper, scipy"), helper_py="ONE = 1")
    job = vuelta.json("run", file, "--seeds", 1)
    shown = vuelta.json("code", 1)
    versions = {each["name"]: each["version"] for each in shown["versions"]}
    assert versions["Python"] == sys.version.split()[0] and {"scipy", "numpy"} < versions.keys()
    assert job["code"] == shown["fingerprint"] and job["code"] in vuelta("code", 1).stdout
    vuelta("code", 1, "-o", "back")
    assert (vuelta.folder / "back/mine.py").read_text() == file.read_text()
    assert "not empty" in vuelta("code", 1, "-o", "back", code=2).stderr
    assert vuelta.json("submit", "back/mine.py")["code"] == job["code"]
    client.report(1, path=vuelta.folder / "report.html")
    page = (vuelta.folder / "report.html").read_text()
    assert job["code"] in page and f"scipy {versions['scipy']}" in page


@pytest.mark.parametrize(
    "mapping",
    [
        "multiprocessing.get_context('spawn').Pool(1).map(square, [1, 2, 3])",
        "multiprocessing.get_context('forkserver').Pool(1).map(square, [1, 2, 3])",
        "multiprocessing.Pool(1).map(square, [1, 2, 3])",
        "joblib.Parallel(2)(map(joblib.delayed(square), [1, 2, 3]))",
    ],
)
def test_a_plugins_functions_work_in_its_own_pool(project, client, mapping):
    top = "import helper, joblib, multiprocessing\nTABLE = carried('t')\n"
    square = "def square(x): return helper.power(x, int(TABLE.read_text()))"
    file = project(number(f"sum({mapping})", top + square), helper_py="power = pow", t="2")
    job = client.run(file, seeds=1, processes=1)
    assert (job.status()["error"], fitness(job)) == (None, [14])


def test_an_input_file_may_be_a_pipe(plugin, client):
    plugin.edit("    n: int\n", "    file: InputFile\n")
    plugin.edit("options.n", "int(options.file.text)")
    reading, writing = os.pipe()
    os.write(writing, b"4")
    os.close(writing)
    assert solve(client, "mine", file=f"/dev/fd/{reading}").result["count"] == 9
    os.close(reading)


@pytest.mark.parametrize("words", ["['sh', '-c', 'cd .; ./solver 3']", "['python', '-m', 'tool']"])
def test_a_program_inside_a_word_is_refused(project, client, monkeypatch, words):
    file = project(command(words), solver="#!/bin/sh\necho 1", tool_py="print(1)")
    monkeypatch.chdir(file.parent)
    with pytest.raises(InputError, match="inside a word"):
        client.submit(file)
    mended = command("['sh', '-c', f'{SOLVER} 3']", "SOLVER = carried('solver')")
    assert fitness(solve(client, project(mended), seeds=1)) == [1]


def test_no_seed_runs_a_workers_copy_of_a_program(project, client, monkeypatch):
    programs = {f"s{at}": f"#!/bin/sh\necho {at}" for at in range(3)}
    file = project(command("[f'./s{2 if seed > 500 else seed % 2}']"), **programs)
    monkeypatch.chdir(file.parent)
    job = client.submit(file, seeds="1-300,501")
    assert stored(job) == ["mine.py", "s0", "s1"]
    job.cancel()
    monkeypatch.setattr(programs_module, "carried", {"./s1": "there"})
    assert programs_module.as_unpacked(["./s1", "s9"]) == ["there", "s9"]
    with pytest.raises(InputError, match="s2 is not carried"):
        programs_module.as_unpacked(["./s2"])


def test_an_export_without_its_program_says_so(project, client, monkeypatch, tmp_path):
    file = project(command("['./solver']"), solver="#!/bin/sh\necho 1")
    client.export(client.submit(file, seeds=1), path=tmp_path / "out")
    monkeypatch.setenv("VUELTA_PLUGINS", str(file))
    with pytest.raises(InputError, match="--with-code"):
        client.import_jobs(tmp_path / "out")[0].resume(here=True)


def test_a_given_file_runs_a_job_that_has_no_stored_code(project, client, tmp_path):
    client.export(client.submit(file := project(number("1")), seeds=1), path=tmp_path / "out")
    same, again = (client.import_jobs(tmp_path / "out")[0] for _ in range(2))
    assert fitness(same.resume(here=True, problem=file, processes=1)) == [1]
    project(number("22"))
    assert fitness(again.resume(here=True, problem=file, restart=True, processes=1)) == [22]
