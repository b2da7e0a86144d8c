"""Prints the tables of docs/speed.md. Name some parts to run only those. It needs Linux."""

import argparse
import compileall
import os
import platform
from importlib import metadata

import pandas as pd

import hrl
from experiments.benchmarks import commands, duels, measure, waiting
from hrl.results.tables import as_markdown

PARTS = {
    part.__name__: part
    for part in (
        *(waiting.waiting, duels.learning, duels.threads, duels.agents, duels.solving),
        *(duels.searching, duels.reading, duels.watching, commands.sweeps, commands.features),
        commands.commands,
    )
}
NEED_RIVALS = ("waiting", "learning", "solving", "searching")
PACKAGES = ("numba", "numpy", "scipy", "jax", "simpleoptions", "quantecon", "open_spiel", "mctx")


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument(
        "--tiny", action="store_true", help="only check that the parts that need no rival run"
    )
    arguments = parser.parse_args()
    chosen = arguments.parts or [p for p in PARTS if not (arguments.tiny and p in NEED_RIVALS)]
    if arguments.tiny:
        os.environ[measure.TINY] = "1"
        print("The inputs are tiny, whatever the rows say, so these figures mean nothing.")
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"unknown: {', '.join(unknown)}")
    installed = {d.name.lower().replace("-", "_") for d in metadata.distributions()}
    versions = ", ".join(
        f"{name} {metadata.version(name)}" for name in PACKAGES if name in installed
    )
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}\n")
    compileall.compile_dir(hrl.__path__[0], quiet=1)  # As installing it does, and the rivals are.
    for name in chosen:
        table = pd.DataFrame(PARTS[name]())
        print(as_markdown(table.rename(columns=lambda c: c[0].upper() + c[1:])), flush=True)


if __name__ == "__main__":
    main()
