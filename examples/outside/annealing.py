"""vuelta run examples/outside/annealing.py berlin52.tsp --seeds 1-31"""

from pathlib import Path

from vuelta.service.plugins import Command, Field, InputFile, Options

PROGRAM = Path(__file__).with_name("anneal.awk")


class Settings(Options):
    file: InputFile = Field(description="A TSPLIB file of the type EUC_2D.")
    evaluations: int = Field(100_000, ge=1, description="How many tours to try.")


class Annealing(Command):
    """The travelling salesman by simulated annealing, in a program that is written in AWK."""

    name = "annealing"
    options = Settings
    minimize = True
    timeout = 60

    def argv(self, options, seed):
        variables = "-v", f"seed={seed}", "-v", f"steps={options.evaluations}"
        return ["awk", *variables, "-f", PROGRAM, options.file]
