"""What release 1 gave, by the command and in Python alike, for the jobs of its databases."""

NEAR, FAR = (
    {"throws": 10, "precision": precision, "progress": True, "on_progress": "stop"}
    for precision in (2, 12)
)
_DARTS = {"runs": 6, "false_optima": 0, "problem": "darts", "algorithm": "custom-1"}
_DARTS |= {"cpu_seconds": float, "provisional": False}

DARTS_STATS = [
    _DARTS
    | {"config": NEAR, "solved": 2, "success_rate": 1 / 3, "mean_best_fitness": -31 / 6}
    | {"success_interval": [0.09677141110578047, 0.700006684861608]}
    | {"ert": 48, "ert_interval": [16, None], "median_evaluations": None},
    _DARTS
    | {"config": FAR, "solved": 6, "success_rate": 1.0, "mean_best_fitness": -40 / 6}
    | {"success_interval": [0.6096657120978346, 1.0]}
    | {"ert": 46 / 6, "ert_interval": [4, 74 / 6], "median_evaluations": 6},
]
DARTS_COMPARED = [
    {"first": NEAR, "second": FAR, "solved": [2, 6], "runs": [6, 6], "provisional": False}
    | {"success_p": 2 / 33, "success_p_holm": 2 / 33, "effect_size": 0.125}
    # The exact test. Release 1 gave 0.0325, by an approximation that so few runs spoil.
    | {"cost_p": 32 / 924, "cost_p_holm": 32 / 924}
]
DARTS_HISTORY_OF_SEED_1 = [
    {"config": config, "generation": throw, "evaluations": 2 * throw, "fitness": fitness}
    for config in (NEAR, FAR)
    for throw, fitness in enumerate([-37, -34, -26, -25, -1], 1)
]

COVER_5_ESTIMATE = {"nodes": 19, "nodes_interval": [19, 19]}
COVER_5_ESTIMATE |= {"solutions": 8, "solutions_interval": [8, 8]}
COVER_5_ESTIMATE |= {"cpu_seconds": float, "cpu_seconds_interval": [float, float]}
COVER_5_ESTIMATE |= {"exact": True, "probes": 0, "notes": list}

GONE_WORKER = {"id": 1, "host": "gone", "pid": 7, "driver": "local", "version": "0.1.0"}
GONE_WORKER |= {"slots": 1, "busy": 0, "alive": False}

SEARCH_CHECKS = {"coverage", "solutions", "branches", "tallies", "published"}
SEEDED_CHECKS = {"coverage", "solutions", "runs"}


def passed(checks):
    """The names of the checks that are ok. A release may add checks, and reword their details."""
    assert all(isinstance(check["detail"], str) for check in checks)
    return {check["check"] for check in checks if check["outcome"] == "ok"}
