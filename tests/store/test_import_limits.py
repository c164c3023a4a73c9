"""`import` refuses huge and mistyped files, and takes all that `export` writes."""

import gzip
import io
import json
import tracemalloc

import pytest

from tests.slicing import solve
from vuelta.service import InputError
from vuelta.service.store import tables
from vuelta.service.store.transfer import export_file, limits
from vuelta.service.store.transfer.export_file import Block

pytestmark = pytest.mark.plugins("troubles")

HEADER = b'{"format":"vuelta-jobs","version":%d,"jobs":1}\n' % export_file.VERSION


@pytest.fixture
def take(client, tmp_path):
    def import_text(text, level=1):
        (tmp_path / "f").write_bytes(gzip.compress(text, level))
        return client.import_jobs(tmp_path / "f")

    return import_text


@pytest.fixture
def lines(client, tmp_path):
    client.export(solve(client, "orders", n=3, find="all"), path=tmp_path / "good")
    return gzip.decompress((tmp_path / "good").read_bytes()).splitlines(keepends=True)


@pytest.mark.parametrize(
    ("start", "filling", "level", "cause"),
    [
        (b"", b" ", 9, "300 times its size"),
        (b"", b"\n", 1, "not JSON"),
        (b'{"table":"job","columns":{"id":[', b"[],", 1, "limit of 8 MB"),
        (b'{"table":"job","columns":{"name":[', b'"aaaaaaaaaaaaaaaaaaaa",', 1, "250,000 texts"),
        (b'{"table":"input_file","columns":{"content":["', b"A", 1, "not JSON"),
    ],
)
def test_a_huge_file_is_refused_in_little_memory(client, tmp_path, start, filling, level, cause):
    with gzip.open(tmp_path / "f", "wb", level) as file:
        file.write(HEADER + start + filling * (60_000_000 // len(filling)))
    client.jobs()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            client.import_jobs(tmp_path / "f")
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()


def test_the_outline_of_a_line_is_the_same_wherever_it_is_cut(monkeypatch):
    long = '\\"é\\\\' * 30
    line = json.dumps({"a": [long, 1, "é", None, long + "\\"]}).encode() + b"\nnext"
    for size in range(1, 12):
        monkeypatch.setattr(limits, "CHUNK_BYTES", size)
        text, longest = limits.outline(file := io.BytesIO(line))
        assert json.loads(text) == {"a": ["", 1, "é", None, ""]}
        assert (longest, file.read()) == (len(json.dumps(long)), b"next")


def test_large_rows_get_a_line_each_and_are_read_even_from_one_line(tmp_path):
    files = [bytes(7_000_000), b"a", bytes(7_000_000)]
    block = Block(tables.input_file, {"number": [1, 2, 3], "content": files})
    export_file.write(tmp_path / "f", 0, [block])
    export_file.check(tmp_path / "f")  # Nothing packs more tightly than zeros.
    assert [each.columns["content"] for each in export_file.read(tmp_path / "f")] == [
        [each] for each in files
    ]
    header, *parts, _ = map(json.loads, gzip.decompress((tmp_path / "f").read_bytes()).split())
    joined = {name: [each["columns"][name][0] for each in parts] for name in block.columns}
    as_in_version_1 = header, {"table": "input_file", "columns": joined}, {"blocks": 1}
    text = "\n".join(map(json.dumps, as_in_version_1))
    (tmp_path / "f").write_bytes(gzip.compress(text.encode(), 1))
    assert list(export_file.read(tmp_path / "f")) == [block]


def test_export_writes_nothing_that_import_would_refuse(tmp_path, monkeypatch):
    many = Block(tables.instance, {"number": list(range(export_file.MOST_ROWS + 1))})
    export_file.write(tmp_path / "f", 0, [many])
    assert sum(each.size for each in export_file.read(tmp_path / "f")) == many.size
    long = Block(tables.run, {"error": ["a" * limits.LONG_LINE]})
    export_file.write(tmp_path / "f", 0, [long])
    monkeypatch.setattr(limits, "LONGEST_OTHER_TEXT", 10**6)
    with pytest.raises(ValueError, match="a text of run is over the limit of 1 MB"):
        list(export_file.read(tmp_path / "f"))
    with pytest.raises(InputError, match="cannot be exported"):
        export_file.write(tmp_path / "f", 0, [long])


def replaced(value, new):
    """Yield each copy of a JSON value that has `new` in one place. A list's first member is
    tried."""
    yield new
    if isinstance(value, dict):
        for key in value:
            yield from (value | {key: each} for each in replaced(value[key], new))
    elif isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in replaced(value[0], new))


@pytest.mark.parametrize("new", ["[" * 5000, [[]]], ids=["deep", "list"])
def test_a_wrong_value_anywhere_is_refused_or_harmless(client, lines, take, new):
    refused = 0
    for at, line in enumerate(lines):
        for changed in replaced(json.loads(line), new):
            try:
                (job,) = take(
                    b"".join([*lines[:at], json.dumps(changed).encode() + b"\n", *lines[at + 1 :]])
                )
            except InputError:
                refused += 1
            else:
                assert job.status()["result"]["count"] == 6 and len(job.results()) == 3
    assert refused > 150


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'{"format"', b"[" * 999, "not a file that"),
        (b'"jobs":1', b'"jobs":"one"', "not a file that"),
        (b'{"table"', b"[" * 100_000, "nested too deeply"),
        (b'"priority":[0]', b'"priority":[0,0]', "differ in length"),
        (b'"count":["6"]', b'"count":["1e999999999"]', "job.count has a value"),
        (b'\\"n\\":3', b'\\"n\\":' + b"[" * 300 + b"]" * 300, "job.params has a value"),
        (b'\\"seeds\\":[]', b'\\"seeds\\":7', "wrong type for seeds"),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_fault(lines, take, old, new, cause):
    with pytest.raises(InputError, match=cause):
        take(b"".join(lines).replace(old, new, 1))
