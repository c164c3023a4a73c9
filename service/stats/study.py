"""`Study`: one reading of some experiments, from which all the tables of a page are made."""

from collections.abc import Iterable, Sequence
from typing import TypedDict, Unpack

from ..errors import InputError
from ..jobs.records import Record
from ..store.results.result_rows import StoredJob
from . import imported, metrics, reading, run_sets, summary


class StudyOptions(TypedDict, total=False):
    instance: str | Sequence[str]
    """The settings that say what is solved. By default, a problem's arguments and its files."""
    same_scale: bool
    """The user's word that the plug-ins all measure fitness alike."""
    metric: str | None
    """A metric or a cost to judge by, in place of the fitness. It needs one of the next two."""
    minimize: bool | None
    maximize: bool | None


class Study:
    """The runs that some jobs had when it was made. Workers may go on, but its tables agree."""

    def __init__(self, jobs: Iterable[StoredJob], **options: Unpack[StudyOptions]) -> None:
        if unknown := options.keys() - StudyOptions.__annotations__.keys():
            raise TypeError(f"a study has no keyword {min(unknown)}")
        self.metric, self.instance = options.get("metric"), _names(options.get("instance", ()))
        direction = options.get("minimize"), options.get("maximize")
        if not self.metric and any(direction):
            raise InputError(
                "--minimize and --maximize go with --metric: a fitness has its own direction"
            )
        minimize = bool(self.metric) and metrics.is_minimizing(*direction, str(self.metric))
        readings = list(map(reading.read, jobs))
        self.statuses = [each.status for each in readings]
        pooled = run_sets.pool(readings, same_scale=options.get("same_scale", False))
        self.run_sets = imported.in_own_terms(pooled)
        if self.metric:
            self.run_sets = metrics.judged_by(self.run_sets, self.metric, minimize=minimize)

    def stats(self) -> list[Record]:
        """Return a row of statistics for each configuration."""
        return summary.summarise(self.run_sets)

    def compare(self) -> list[Record]:
        """Return a row of significance tests for each pair of configurations on one instance."""
        from .comparisons import compare  # SciPy takes longer to load than most `stats` to run.

        return compare(self.run_sets, self.instance)

    def rank(self) -> list[Record]:
        """Return a row for each configuration, ranked over all instances, the best first."""
        from .ranking import rank

        return rank(self.run_sets, self.instance)


def _names(instance: str | Sequence[str]) -> list[str]:
    """List the settings' names, of which one string may hold several with commas between."""
    texts = [instance] if isinstance(instance, str) else instance
    return [name.strip() for text in texts for name in text.split(",")]
