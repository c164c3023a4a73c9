"""What release 2 gave, by the command, over HTTP and in Python alike."""

QUEENS_TABLE = [
    {"job": job, "problem": "queens", "state": "done", "n": n, "count": count, "distinct": distinct}
    | {"value": None, "exact": True, "nodes": int, "cpu_seconds": float}
    for job, n, count, distinct in [(1, 4, 2, 1), (2, 5, 10, 2)]
]
DEMAND = {"jobs": 2, "pieces": 8, "busy": 1, "waiting": 7, "workers": 0, "processes": 0}
DISK = dict.fromkeys(["job", "bytes", "input_bytes", "result_bytes", "solution_bytes"], int)
GONE_WORKER = {"id": 1, "alive": False, "jobs": [], "nodes_per_second": None, "plugins": None}

# The rest is of the job "guesses, done".
CONFIGURATIONS = [
    {"square": square, "guesses": guesses} for square in (2, 5) for guesses in (3, 30)
]
_ALGORITHM = {"problem": "guesses", "algorithm": "custom-1", "provisional": False}
FIRST_STATS = _ALGORITHM | {
    "config": CONFIGURATIONS[0],
    "runs": 5,
    "failed": 1,
    "minimize": True,
    "fitness_best": 0.5882408161412502,
    "fitness_worst": 1.9712174852740454,
    "fitness_mean": 1.4722583110050982,
    "fitness_sd": 0.6229640453312701,
    "fitness_median": 1.6647874713025486,
    "fitness_quartiles": [1.2661042241364397, 1.870941558171207],
    "metrics": {
        "too_high": {"runs": 4, "lowest": 0, "highest": 3, "mean": 1.75, "sd": 1.2583057392117916}
        | {"median": 2, "quartiles": [1.5, 2.25]},
        "spread": {"runs": 3, "mean": 0.5},
    },
}
FIRST_COMPARED = {
    "first": CONFIGURATIONS[0],
    "second": CONFIGURATIONS[1],
    "instance": {"square": 2},
    "problems": ["guesses", "guesses"],
    "algorithms": ["custom-1", "custom-1"],
    "failed": [1, 1],
    "fitness_medians": [1.6647874713025486, 0.11824165846699308],
    "fitness_p": 26 / 252,
    "fitness_p_holm": 52 / 252,
    "fitness_effect_size": 0.18,
}
RANKS = [
    _ALGORITHM
    | {"config": {"guesses": guesses}, "mean_rank": rank, "failed": 2, "instances": 2}
    | {"friedman_p": 0.15729920705028105, "friedman_permutation_p": 0.5}
    | {"critical_difference": 1.3859038243496775}
    for guesses, rank in [(30, 1.0), (3, 2.0)]
]
