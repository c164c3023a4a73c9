"""The calls of `Client` that move jobs between databases, and that look after the disk."""

from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..jobs.records import Record
from ..jobs.spec import ACTIVE
from ..store.jobs import disk
from ..store.transfer import export_file, exporting, importing
from .finding import JobOrId
from .job import Job
from .solutions import FilePath
from .studies import SettingNames, Studies


class Storage(Studies):
    def export(
        self,
        *jobs: JobOrId,
        path: FilePath,
        format: str = "vuelta",
        instance: SettingNames = (),
        same_scale: bool = False,
        with_code: bool = False,
    ) -> int:
        """Write whole jobs into a file, for `import_jobs`, and give their number.

        With the format `iohprofiler`, write their runs into a new folder, and give that number.
        """
        if format == "iohprofiler":
            if with_code:
                raise InputError("--with-code goes with whole jobs, not with --format iohprofiler")
            return self._export_runs(jobs, path, instance, same_scale=same_scale)
        if format != "vuelta":
            raise InputError(f"there is no format {format!r}: there are vuelta and iohprofiler")
        if instance or same_scale:
            raise InputError(
                f"{'--instance' if instance else '--same-scale'} goes with --format iohprofiler"
            )
        found = sorted(self.select(*jobs), key=lambda job: job.id)
        if len(databases := {job._database.name: job._database for job in found}) != 1:
            raise InputError("an export takes one or more jobs, all of one database")
        (database,) = databases.values()
        code = set[str]() if with_code else None
        blocks = chain.from_iterable(exporting.blocks(database, job.id, code) for job in found)
        export_file.write(Path(path), len(found), blocks)
        return len(found)

    def import_jobs(self, path: FilePath) -> list[Job]:
        """Store the jobs of an exported file under new ids, each in the state that it had."""
        imported = self._jobs(importing.import_jobs(self._database, Path(path)))
        if active := next((job for job in imported if job.state in ACTIVE), None):
            self._backend.wake_a_worker(active.id)
        return imported

    def database_bytes(self) -> int:
        """What the whole database takes on disk, with the gaps that deleted jobs have left."""
        return disk.database_bytes(self._database)

    def compact(self) -> Record:
        """Give those gaps back. Gives the database's bytes `before` and `after`."""
        before = self.database_bytes()
        disk.compact(self._database)
        return {"before": before, "after": self.database_bytes()}
