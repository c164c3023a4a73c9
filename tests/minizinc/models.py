"""The models that the tests share."""

QUEENS = """
include "alldifferent.mzn";
int: n;
array[1..n] of var 1..n: q;
constraint alldifferent(q);
constraint alldifferent([q[i] + i | i in 1..n]) /\\ alldifferent([q[i] - i | i in 1..n]);
solve :: int_search(q, first_fail, indomain_min) satisfy;
"""
LATIN = """
include "alldifferent.mzn";
array[1..3, 1..3] of var 1..3: x;
constraint forall(i in 1..3)(alldifferent(x[i, ..]) /\\ alldifferent(x[.., i]));
"""
ROTA = """
enum Day = {Mon, Tue, Wed};
enum Shift = {early, late, off};
array[Day] of var Shift: shift;
var bool: rests;
constraint rests <-> exists(day in Day)(shift[day] = off);
constraint shift[Mon] != shift[Tue];
"""
SACK = """
array[1..4] of var 0..2: take;
constraint sum(i in 1..4)([4, 3, 5, 2][i] * take[i]) <= 8;
solve maximize sum(i in 1..4)([10, 40, 30, 20][i] * take[i]);
"""


def faults(checks):
    return [each for each in checks if each["outcome"] not in ("ok", "skipped")]
