"""Runs every paper's script, and writes their figures and their tables of claims."""

import importlib
import sys
import time
from pathlib import Path

from experiments.claims import OUT, Verdict, as_table
from hrl.results import tables

SCRIPTS = {
    "The six-room tutorial": ["building"],
    "Sutton, Precup and Singh 1999": ["sutton1999", "sutton1999_intra"],
    "After Jong, Hester and Stone 2008": ["jong2008"],
    "Modules": ["modular"],
    "Tree search": ["search"],
    "Dietterich 2000": ["dietterich2000"],
    "Bacon, Harb and Precup 2017": ["bacon2017"],
    "Option discovery": ["discovery"],
}


def main(out: Path) -> int:
    """The exit status is 1 if some verdict is unsettled: it needs more seeds."""
    sections, unsettled = [], []
    for source, names in SCRIPTS.items():
        began = time.perf_counter()
        modules = (importlib.import_module(f"experiments.{name}") for name in names)
        claims = [claim for module in modules for claim in module.reproduce(out)]
        unsettled += [claim.claim for claim in claims if claim.verdict is Verdict.UNSETTLED]
        sections.append(f"## {source}\n\n{tables.as_markdown(as_table(claims))}")
        print(f"{source}: {time.perf_counter() - began:.0f} s", file=sys.stderr)
    (out / "claims.md").write_text(text := "\n".join(sections), encoding="utf-8")
    print(text, f"The tables and the figures are in {out}", sep="\n")
    for claim in unsettled:
        print(f"Unsettled: {claim}", file=sys.stderr)
    return int(bool(unsettled))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else OUT))
