"""Seeds that are under way, saved now and then so that a killed run can go on from there."""

import io
import json
import shutil
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hrl.core.code import text_digest
from hrl.results.kept import StoredAgents
from hrl.results.storage import write_atomically

_STATE = "state.zip"
_AGENT = ("agents.json", "agents.zst")


class SavedSeed(NamedTuple):
    """A seed's logs so far, its agent, and the part of its budget that it has `spent`.

    Attributes:
        rows: pieces of its log, of which each save writes only the new ones.
        hidden_state: a digest of the world's.
    """

    seed: int
    rows: tuple[np.ndarray, ...]
    evaluations: tuple[Any, ...]
    agent: Any
    spent: int
    hidden_state: str


class Unfinished:
    """Those of one version of a job. Two processes may save the same seed."""

    def __init__(self, version: Path) -> None:
        self.folder = version / ".unfinished"
        self._written: dict[int, tuple[int, list[tuple[str, int]]]] = {}

    def seeds(self) -> set[int]:
        return {int(path.parent.name) for path in self.folder.glob(f"[0-9]*/{_STATE}")}

    def save(self, saved: SavedSeed) -> None:
        folder = self.folder / str(saved.seed)
        n_pieces, files = self._written.get(saved.seed, (0, []))
        if not all((folder / name).exists() for name, _ in files):
            n_pieces, files = 0, []
        rows = b"".join(piece.tobytes() for piece in saved.rows[n_pieces:])
        packed = pa.compress(rows, "zstd", asbytes=True)
        write_atomically(folder / text_digest(packed), packed)
        files = [*files, (text_digest(packed), len(rows))]
        record = [files, np.array(saved.evaluations).tolist(), saved.spent, saved.hidden_state]
        with zipfile.ZipFile(contents := io.BytesIO(), "w") as archive:
            archive.writestr("seed.json", json.dumps(record))
            for name, part in zip(_AGENT, saved.agent.files(), strict=True):
                archive.writestr(name, part)
        write_atomically(folder / _STATE, contents.getvalue())
        self._written[saved.seed] = len(saved.rows), files

    def load(self, seed: int) -> SavedSeed:
        folder = self.folder / str(seed)
        try:
            with zipfile.ZipFile(folder / _STATE) as archive:
                files, evaluations, spent, hidden_state = json.loads(archive.read("seed.json"))
                agent = StoredAgents([seed], [], list(map(archive.read, _AGENT)).copy)
            rows = tuple(_rows(folder / name, size) for name, size in files)
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise ValueError(f"{folder} is damaged ({error})") from None
        self._written[seed] = len(rows), files
        return SavedSeed(seed, rows, tuple(evaluations), agent, spent, hidden_state)

    def drop(self, seeds: set[int]) -> None:
        for seed in seeds & self.seeds():
            self._written.pop(seed, None)
            shutil.rmtree(self.folder / str(seed), ignore_errors=True)


def _rows(path: Path, size: int) -> np.ndarray:
    if text_digest(packed := path.read_bytes()) != path.name:
        raise OSError(f"wrong checksum in {path.name}")
    return np.frombuffer(pa.decompress(packed, size, "zstd"), np.float64)
