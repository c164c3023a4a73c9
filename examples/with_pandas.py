"""Run jobs from Python, and look at their results with pandas."""

import pandas as pd

from vuelta.service import Client

client = Client()

queens = client.run("queens", n=10, find="all")
print(queens.result["count"], "solutions")
print(pd.DataFrame(queens.results()).set_index("branch")[["count", "nodes"]])

# Where does the second queen stand, given one in the corner?
boards = pd.DataFrame(row["solution"] for row in queens.solutions(where=["r1c1"]))
print(boards[1].value_counts().sort_index())

tours = client.run("warnsdorff", board=[6, 8, 20], seeds=range(1, 201))
table = pd.json_normalize(client.stats(tours))
print(table[["config.board", "runs", "solved", "success_rate"]])
