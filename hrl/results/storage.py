"""A study is a folder: `jobs/<config>/<version>/<batch>/`, written only by atomic renames.

The config's digest names a job, and a version is a digest of what it ran. The file
`jobs/<config>/current` names the version that was last asked for.
"""

import contextlib
import os
import shutil
import time
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hrl.core.digests import array_digest
from hrl.results import provenance
from hrl.results.batch_files import DamagedFile, StoredBatch, encode
from hrl.results.job import Job, common_facts


def write_atomically(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}")
    try:
        _write(temporary, contents, path)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _write(path: Path, contents: bytes, meant: Path) -> None:
    try:
        path.write_bytes(contents)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(meant)) from None


def _visible(folder: Path) -> list[Path]:
    """Subfolders, but for hidden ones: writes under way, or left by a killed process."""
    entries = list(os.scandir(folder)) if folder.is_dir() else []
    return sorted(Path(e.path) for e in entries if e.is_dir() and not e.name.startswith("."))


def _numbers(job: Job) -> str:
    return array_digest(c for log in job.logs for c in job.read(log).values())


class Study:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()

    def home(self, config: dict[str, Any]) -> Path:
        return self.folder / "jobs" / provenance.digest(config)

    def version(self, config: dict[str, Any], sources: dict[str, Any]) -> Path:
        return self.home(config) / provenance.digest(sources)

    def enrol(self, config: dict[str, Any], order: int) -> None:
        """Keep a job's place from when it was first asked for, even if it then fails."""
        if not (home := self.home(config)).exists():
            write_atomically(home / "order", str(order).encode())

    def _order(self, job: Job) -> int:
        with contextlib.suppress(OSError, ValueError):
            return int((job.batches[0].folder.parent.parent / "order").read_bytes())
        return job.batches[0].manifest["order"]

    def save(self, job: Job, sources: dict[str, Any], order: int | None = None) -> Path:
        """Store a job's seeds as one batch of the version `sources`, and make that current."""
        version, order = self.version(job.config, sources), order or time.time_ns()
        record = {**provenance.environment(), **job.batches[0].provenance, "sources": sources}
        files = encode(job, {"provenance": record, "order": order})
        self.enrol(job.config, order)
        held_digest = provenance.digest([job.seeds, [held.left_out for held in job.agents]])
        final = version / f"seeds-{job.seeds[0]}-{job.seeds[-1]}-{held_digest[:8]}"
        temporary = version / f".{uuid.uuid4().hex}"
        temporary.mkdir(parents=True)
        try:
            for name, contents in files.items():
                _write(temporary / name, contents, final / name)
            if not (version.parent / "current").exists():
                self.make_current(version)
            temporary.rename(final)
        except OSError:
            # Another process may have stored the same seeds of the same version meanwhile.
            if not final.is_dir():
                raise
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
        self.make_current(version)
        return final

    def save_all(self, jobs: list[Job]) -> None:
        """Each joins the stored seeds of its version, unless they disagree on one of them."""
        for job in jobs:
            sources = job.sources
            if stored := self.job_in(self.version(job.config, sources)):
                shared = sorted(set(job.seeds) & set(stored.seeds))
                if shared and _numbers(job.on(shared)) != _numbers(stored.on(shared)):
                    sources = sources | {"numbers": _numbers(job)}
            before = None
            with contextlib.suppress(DamagedFile):
                before = self.job(self.home(job.config))
            self.save(job, sources)
            if before and before.sources != sources and {*before.seeds} - {*job.seeds}:
                changed = [key for key in sources if sources[key] != before.sources.get(key)]
                warnings.warn(
                    f"'{job.name}' differs in its {' and '.join(changed)} from the one in"
                    f" {self.folder}, whose {len(before.seeds)} seeds are now an old version and"
                    " will not be loaded. A list or a dict that your code names counts too",
                    stacklevel=3,
                )

    def make_current(self, version: Path) -> None:
        if self._current(version.parent) != version:
            write_atomically(version.parent / "current", version.name.encode())

    def _current(self, home: Path) -> Path | None:
        pointer = home / "current"
        return home / pointer.read_text("ascii", "replace").strip() if pointer.exists() else None

    def resume(
        self, config: dict[str, Any], sources: dict[str, Any], report: Callable[[str], None]
    ) -> list[StoredBatch]:
        """The sound batches of a version, which becomes the current one if it has any.

        A damaged batch is reported, and hidden so that its seeds are run again.
        """
        version, batches = self.version(config, sources), []
        for folder in _visible(version):
            try:
                batch = StoredBatch(folder)
                batch.verify()
                batches.append(batch)
            except DamagedFile as error:
                report(str(error).replace("Run its job again to replace it", "Replacing it"))
                folder.rename(version / f".damaged-{folder.name}-{uuid.uuid4().hex[:8]}")
        if batches:
            self.make_current(version)
        return batches

    def job(self, home: Path, seeds: list[int] | None = None) -> Job | None:
        """The current version of a job, if it has any of these seeds."""
        version = self._current(home)
        if version is not None and (version == home or not version.is_dir()):
            raise DamagedFile(home / "current", "it names no version")
        return self.job_in(version, seeds) if version else None

    def job_in(self, version: Path, seeds: list[int] | None = None) -> Job | None:
        batches = [StoredBatch(folder) for folder in _visible(version)]
        batches.sort(key=lambda batch: batch.manifest["order"])
        held = dict.fromkeys(seed for batch in batches for seed in batch.seeds)
        shown = sorted(held) if seeds is None else [seed for seed in seeds if seed in held]
        if not shown:
            return None
        first, facts = batches[0].manifest, common_facts([b.manifest["facts"] for b in batches])
        return Job(first["agent"], first["config"], facts, shown, batches)

    def jobs(self, seeds: list[int] | None = None) -> list[Job]:
        jobs = [job for home in _visible(self.folder / "jobs") if (job := self.job(home, seeds))]
        if not jobs:
            raise FileNotFoundError(f"{self.folder} holds no finished job of hrl")
        return sorted(jobs, key=self._order)
