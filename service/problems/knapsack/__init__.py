"""The knapsack problem. A filling is the number of copies taken of each item."""
