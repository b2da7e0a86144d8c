"""Writes figures and tables into a folder that may also hold the user's own files.

A hidden ledger in the folder lists the name and digest of all that hrl has written there. A file is
hrl's to replace or remove only while it is just as the ledger says.
"""

import contextlib
import itertools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hrl.results.provenance import file_digest
from hrl.results.storage import write_atomically

LEDGER = ".hrl-written"


class Outputs:
    """Files are made in `drafts`, and `publish` moves them into `folder`.

    Attributes:
        published: where each draft went, by its name.
    """

    def __init__(self, folder: Path, drafts: Path) -> None:
        self.folder, self.drafts = folder, drafts
        self.published: dict[str, Path] = {}

    def publish(self, outdated: str | None) -> None:
        ledger = self.folder / LEDGER
        self.folder.mkdir(parents=True, exist_ok=True)
        known = set(ledger.read_bytes().splitlines()) if ledger.exists() else set()
        for draft in sorted(filter(Path.is_file, self.drafts.rglob("*"))):
            path = self._place_for(self.folder / draft.relative_to(self.drafts), known)
            # The entry comes first, so that a killed process leaves nothing unaccounted for.
            if (entry := _entry(path.name, draft)) not in known:
                with ledger.open("ab") as stream:
                    stream.write(entry + b"\n")
            write_atomically(path, draft.read_bytes())
            self.published[draft.name] = path
        for path in self.folder.glob(outdated) if outdated else ():
            if path not in self.published.values() and _is_listed(path, known):
                path.unlink(missing_ok=True)

    def _place_for(self, wanted: Path, known: set[bytes]) -> Path:
        """The path that is wanted or, if the user's file is there, one beside it."""
        marks = itertools.chain(["", ".hrl"], (f".hrl{n}" for n in itertools.count(2)))
        paths = (wanted.with_stem(wanted.stem + mark) for mark in marks)
        path = next(p for p in paths if not _is_taken(p) or _is_listed(p, known))
        if path != wanted:
            print(
                f"Kept {wanted}, which is not as hrl wrote it. The new one is {path.name}",
                file=sys.stderr,
            )
        return path


def _entry(name: str, contents: Path) -> bytes:
    return json.dumps([name, file_digest(contents)]).encode()


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _is_listed(path: Path, known: set[bytes]) -> bool:
    # Only files of a listed name are read, since the user's may be huge.
    name = json.dumps([path.name]).removesuffix("]").encode()
    if path.is_symlink() or not any(entry.startswith(name) for entry in known):
        return False
    return _entry(path.name, path) in known


@contextlib.contextmanager
def outputs(folder: Path, outdated: str | None = None) -> Iterator[Outputs]:
    """Publish the drafts on leaving, unless there was an error.

    hrl's earlier files that match the pattern `outdated`, and are not made again, are removed.
    """
    with tempfile.TemporaryDirectory() as drafts:
        made = Outputs(folder, Path(drafts))
        yield made
        made.publish(outdated)
