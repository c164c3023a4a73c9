import csv
from collections import Counter

from vuelta.service.contract.tree import Request, allow
from vuelta.service.errors import InputError
from vuelta.service.problems.sudoku.definition import FAST, Sudoku
from vuelta.service.problems.sudoku.reading.reader import read_puzzles

OUTCOMES = {1: "unique", 0: "unsolvable", 2: "with several solutions"}


def answer(path):
    try:
        puzzles = [puzzle.data for puzzle in read_puzzles(str(path))]
    except InputError:
        return "1 invalid"
    batch = Sudoku().solve_many(FAST, {}, puzzles, Request(allow(), room=10**6, limit=2))
    for owner, solution in zip(batch.instance_of, batch.solutions.tolist(), strict=True):
        assert Sudoku().check({}, puzzles[owner], solution) is None
    tally = Counter(batch.counts.tolist())
    return ", ".join(f"{tally[count]} {word}" for count, word in OUTCOMES.items() if tally[count])


def test_public_files_give_their_answers(corpus):
    with open(corpus / "answers.tsv") as table:
        rows = csv.DictReader(table, delimiter="\t")
        answers = {row["file"]: row["answer"] for row in rows if row["file"].startswith("sudoku/")}
    assert answers
    assert {file: answer(corpus / file) for file in answers} == answers


def test_counts_match_those_published_beside_the_puzzles(corpus):
    path = corpus / "sudoku" / "test_puzzles"
    puzzles = [puzzle.data for puzzle in read_puzzles(str(path))]
    counts = Sudoku().solve_many(FAST, {}, puzzles, Request(allow())).counts.tolist()
    assert counts == [int(line.split(":")[1]) for line in path.read_text().splitlines()]
