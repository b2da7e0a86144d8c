"""Prints the tables of docs/speed.md. Name some parts to run only those. It needs Linux."""

import argparse
import os
import platform
from importlib import metadata

import pandas as pd

from experiments.benchmarks import commands, duels
from hrl.analysis.tables import as_markdown

PARTS = {
    part.__name__: part
    for part in (
        *(duels.learning, duels.threads, duels.agents, duels.solving, duels.searching),
        *(duels.reading, commands.sweeps, commands.features, commands.commands),
    )
}
PACKAGES = ("numba", "numpy", "scipy", "jax", "simpleoptions", "quantecon", "open_spiel", "mctx")


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    chosen = parser.parse_args().parts or PARTS
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"unknown: {', '.join(unknown)}")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {versions}\n")
    for name in chosen:
        table = pd.DataFrame(PARTS[name]())
        print(as_markdown(table.rename(columns=lambda c: c[0].upper() + c[1:])), flush=True)


if __name__ == "__main__":
    main()
