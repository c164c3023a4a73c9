"""The calls of `Client` that sum up several jobs: statistics, plots and reports."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..errors import InputError
from ..jobs.records import Record
from ..store.results.result_rows import StoredJob
from .finding import Finding, JobOrId
from .notebook import as_table
from .solutions import FilePath

if TYPE_CHECKING:
    from ..stats.run_sets import Sample

SettingNames = str | Sequence[str]
"""The names of those that make an instance. By default they are the arguments and the files."""


class Studies(Finding):
    def stats(
        self,
        *jobs: JobOrId,
        instance: SettingNames = (),
        plot: FilePath | None = None,
        same_scale: bool = False,
    ) -> list[Record]:
        """A row of statistics for each configuration, pooling the runs of these jobs."""
        from ..stats.summary import summarise

        return as_table(summarise(self._pool(jobs, plot, instance, same_scale=same_scale)))

    def compare(
        self,
        *jobs: JobOrId,
        instance: SettingNames = (),
        plot: FilePath | None = None,
        same_scale: bool = False,
    ) -> list[Record]:
        """A row of significance tests for each pair of configurations on the same instance."""
        from ..stats.comparisons import compare

        return as_table(
            compare(self._pool(jobs, plot, instance, same_scale=same_scale), _names(instance))
        )

    def rank(
        self,
        *jobs: JobOrId,
        instance: SettingNames = (),
        plot: FilePath | None = None,
        same_scale: bool = False,
    ) -> list[Record]:
        """A row for each configuration over all instances, the best first."""
        from ..stats.ranking import rank

        rows = rank(self._pool(jobs, same_scale=same_scale), _names(instance))
        if plot is not None:
            from ..render import figures, rank_plot

            figures.save(rank_plot.draw(rows), plot)
        return as_table(rows)

    def plot(
        self, *jobs: JobOrId, path: FilePath, instance: SettingNames = (), same_scale: bool = False
    ) -> None:
        """Draw run lengths, convergence and final fitness, in a PNG, SVG or PDF file."""
        self._pool(jobs, os.fspath(path), instance, same_scale=same_scale)

    def report(
        self, *jobs: JobOrId, path: FilePath, instance: SettingNames = (), same_scale: bool = False
    ) -> None:
        """Write one self-contained HTML page about these jobs."""
        from ..render import figures, report

        if not jobs:
            raise InputError("a report needs at least one job")
        figures.format_of(path, "html", "htm")
        page = report.report(self._stored(jobs), _names(instance), same_scale=same_scale)
        figures.write(path, page.encode())

    def _export_runs(
        self, jobs: Iterable[JobOrId], path: FilePath, instance: SettingNames, *, same_scale: bool
    ) -> int:
        from ..render import iohprofiler

        return iohprofiler.export(self._pool(jobs, same_scale=same_scale), path, _names(instance))

    def _stored(self, given: Iterable[JobOrId]) -> list[StoredJob]:
        """A `Job` may be another client's, so it is read from its own database."""
        return [job._stored for job in self.select(*given)]

    def _pool(
        self,
        given: Iterable[JobOrId],
        plot: FilePath | None = None,
        instance: SettingNames = (),
        *,
        same_scale: bool,
    ) -> list["Sample"]:
        """Reading the runs is the slow part, so a table and its plot share one reading."""
        from ..stats.run_sets import pool

        samples = pool(self._stored(given), same_scale=same_scale)
        if plot is not None:
            from ..render import figures, study_plot

            figures.save(study_plot.draw(samples, _names(instance)), plot)
        return samples


def _names(settings: SettingNames) -> list[str]:
    several = [settings] if isinstance(settings, str) else settings
    return [name.strip() for each in several for name in each.split(",")]
