"""N queens. A solution is the column of each row's queen, from 1; inside, all counts from 0."""
