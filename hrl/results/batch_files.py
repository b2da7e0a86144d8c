"""The files of one stored batch of seeds. docs/storage.md gives the format."""

import base64
import collections
import functools
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy import yaml

from hrl.results import scores
from hrl.results.job import Columns, Job
from hrl.results.kept import StoredAgents
from hrl.results.provenance import code_digest

FORMAT = 2
MANIFEST = "job.json"
_PIECE_BYTES = 2**16
"""So few that each piece takes the memory of the last, which is faster than new memory."""


class DamagedFile(ValueError):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path} is damaged ({problem}). Run its job again to replace it")


def _checksum(manifest: dict[str, Any]) -> int:
    """Of a manifest as JSON gives it back."""
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())


def encode(job: Job, extra: dict[str, Any]) -> dict[str, bytes]:
    """The contents of each file, by name."""
    with ThreadPoolExecutor(1) as pool:  # Arrow does its work without the GIL.
        tables = {f"{log}.parquet": pool.submit(_parquet, job, log) for log in job.logs}
        agents = [holder.files() for holder in job.agents]
        usual = scores.of_job(job, job.facts["metric"]).astype("<f8")
    files = {name: table.result() for name, table in tables.items()}
    for i, contents in enumerate(agents):
        files |= zip(_agent_files(i), contents, strict=True)
    manifest = {
        "format": FORMAT,
        "agent": job.agent,
        "config": job.config,
        "facts": job.facts,
        "seeds": job.seeds,
        "unfinished": job.unfinished.tolist(),
        "shapes": job.shapes,
        "agents": [{"seeds": held.seeds, "left_out": held.left_out} for held in job.agents],
        "scores": {
            "metric": job.facts["metric"],
            "code": code_digest(),
            "values": base64.b64encode(usual.tobytes()).decode(),
        },
        "checksums": {name: zlib.crc32(contents) for name, contents in files.items()},
        **extra,
    }
    files[MANIFEST] = json.dumps(
        {**manifest, "checksum": _checksum(json.loads(json.dumps(manifest)))}
    ).encode()
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    config = {**job.config, "seeds": job.seeds}
    files["config.yaml"] = yaml.dump(
        config, Dumper=dumper, sort_keys=False, default_flow_style=None
    ).encode()
    return files


def _agent_files(i: int) -> list[str]:
    return [f"agents{i}.json", f"agents{i}.zst"]


def _parquet(job: Job, log: str) -> bytes:
    columns, sink = job.read(log), pa.BufferOutputStream()
    whole = {name: "DELTA_BINARY_PACKED" for name, c in columns.items() if c.dtype.kind == "i"}
    table = pa.table(columns)
    # No value is ever missing, and saying so spares a quarter of the work.
    schema = pa.schema(field.with_nullable(field.type == pa.null()) for field in table.schema)
    table = pa.Table.from_arrays(table.columns, schema=schema)
    pq.write_table(table, sink, use_dictionary=False, column_encoding=whole, write_statistics=False)
    return sink.getvalue().to_pybytes()


class StoredBatch:
    """A batch on disk. Each file is checked against its checksum whenever it is read."""

    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / MANIFEST
        try:
            self.manifest = json.loads(path.read_bytes())
            version, checksum = self.manifest["format"], self.manifest.pop("checksum", None)
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise DamagedFile(path, f"{type(error).__name__}: {error}") from None
        if isinstance(version, int) and version > FORMAT:
            raise ValueError(f"{path} has format {version}, but this hrl reads up to {FORMAT}")
        if checksum != _checksum(self.manifest):
            raise DamagedFile(path, "wrong checksum")
        self.seeds: list[int] = self.manifest["seeds"]
        self.unfinished: list[bool] = self.manifest["unfinished"]
        self.provenance: dict[str, Any] = self.manifest["provenance"]
        self.shapes = {int(seed): x for seed, x in self.manifest.get("shapes", {}).items()}
        self.agents = [
            StoredAgents(held["seeds"], held["left_out"], functools.partial(self._agents, i))
            for i, held in enumerate(self.manifest.get("agents", []))
        ]

    def _agents(self, i: int) -> list[bytes]:
        return list(map(self.contents, _agent_files(i)))

    def contents(self, name: str) -> bytes:
        return b"".join(self._pieces(name, -1))

    def _pieces(self, name: str, size: int) -> Iterator[bytes]:
        """A file, whose checksum is tested after the last piece."""
        path, checksum = os.path.join(self.folder, name), 0
        if not os.path.exists(path):
            raise DamagedFile(Path(path), "it is missing")
        with open(path, "rb", buffering=0) as file:
            while piece := file.read(size):
                checksum = zlib.crc32(piece, checksum)
                yield piece
        if checksum != self.manifest["checksums"][name]:
            raise DamagedFile(Path(path), "wrong checksum")

    def scores(self, metric: str) -> dict[int, Any]:
        """By seed, if they were stored, and by this very hrl, which may score in its own way."""
        stored = self.manifest.get("scores", {})
        if stored.get("metric") != metric or stored["code"] != code_digest():
            return {}
        values = np.frombuffer(base64.b64decode(stored["values"]), "<f8")
        return dict(zip(self.seeds, values.reshape(len(self.seeds), -1), strict=True))

    def verify(self) -> None:
        for name in self.manifest["checksums"]:
            collections.deque(self._pieces(name, _PIECE_BYTES), 0)

    def read(self, log: str, columns: Sequence[str] | None = None) -> Columns:
        file = pq.ParquetFile(pa.BufferReader(self.contents(f"{log}.parquet")))
        table = file.read(columns, use_threads=False)
        return {name: table[name].to_numpy() for name in table.column_names}
