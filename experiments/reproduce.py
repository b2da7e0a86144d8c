"""Runs every paper's script, and writes their figures and one table of claims."""

import importlib
import sys
import time
from pathlib import Path

import pandas as pd

from experiments.claims import OUT, as_table
from hrl.analysis import tables

SCRIPTS = {
    "building": "Tutorial",
    "sutton1999": "Sutton et al. 1999",
    "sutton1999_intra": "Sutton et al. 1999",
    "jong2008": "After Jong et al. 2008",
    "modular": "Modules",
    "search": "Search",
    "dietterich2000": "Dietterich 2000",
    "bacon2017": "Bacon et al. 2017",
    "discovery": "Discovery",
}


def main(out: Path) -> None:
    parts = []
    for name, source in SCRIPTS.items():
        began = time.perf_counter()
        parts.append(as_table(importlib.import_module(f"experiments.{name}").reproduce(out)))
        parts[-1].insert(0, "Source", source)
        print(f"{name}: {time.perf_counter() - began:.0f} s", file=sys.stderr)
    table = tables.as_markdown(pd.concat(parts))
    (out / "claims.md").write_text(table, encoding="utf-8")
    print(table, f"The table and the figures are in {out}", sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else OUT)
