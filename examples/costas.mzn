% vuelta run minizinc examples/costas.mzn -D n=4-10
% A Costas array has a dot in each row and column, and no two pairs of dots with the same offset.

include "alldifferent.mzn";

int: n;
array[1..n] of var 1..n: dot;

constraint alldifferent(dot);
constraint forall(gap in 1..n - 2)(alldifferent([dot[row + gap] - dot[row] | row in 1..n - gap]));

solve :: int_search(dot, input_order, indomain_min) satisfy;
