"""The `hrl-report` command."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from hrl.cli.guard import guarded
from hrl.core.code import own_digest
from hrl.results import provenance, scores
from hrl.results.results import Results, load_results
lazy from hrl.report import write_report


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "hrl-report", description="Write a study's figures, tables, methods and page."
    )
    parser.add_argument("study", type=Path, help="a folder that hrl wrote, with out=")
    parser.add_argument("--out", type=Path, help="where to write; by default STUDY/report")
    parser.add_argument("--metric", help="by default the one that suits the world")
    parser.add_argument(
        "--measure", choices=scores.MEASURES, default="auc", help="what ranks settings"
    )
    parser.add_argument(
        "--baseline", help="what to compare with; by default each world's first job"
    )
    parser.add_argument("--x", choices=["episodes", "steps"], help="the axis of the curves")
    parser.add_argument("--band", choices=["bootstrap", "tolerance"], default="bootstrap")
    return guarded("hrl-report", lambda: _report(**vars(parser.parse_args(argv))))


def _report(study: Path, out: Path | None, **choices: str) -> int:
    results = load_results(study)
    warnings = _warnings(results, study)
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    page = write_report(results, out or study / "report", warnings=warnings, **choices)
    print(f"Wrote {page}, and beside it the figures and tables of {len(results.jobs)} jobs")
    return 0


def _warnings(results: Results, study: Path) -> list[str]:
    """What makes these results other than current and whole."""
    warnings, digests = [], defaultdict[str, set[Any]](set)
    for job in results.jobs:
        record, sources = job.batches[0].provenance, job.sources
        code, modules = sources.get("code", {}), frozenset(record.get("modules", ()))
        if code.get("hrl") != own_digest(modules):
            digests["hrl"] |= {"then", "now"}
        for name in code.keys() - {"hrl"}:
            digests[name].add(code[name])
        for name, digest in record.get("definitions", {}).items():
            digests[name].add(digest)
        for path, digest in record.get("files", sources.get("files", {})).items():
            digests[path] |= {digest, provenance.file_digest(path) or digest}
    if changed := [name for name, seen in digests.items() if len(seen) > 1]:
        warnings.append(
            f"Some jobs were run with another version of: {', '.join(changed)}. To bring them up to"
            " date, run their command again."
        )
    if failures := list(study.glob("failures/" + "[0-9a-f]" * 16 + ".txt")):
        warnings.append(f"{len(failures)} failed jobs are left out: see {study / 'failures'}.")
    return warnings
