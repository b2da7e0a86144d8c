"""Whole processes: features in Python, and commands, from a cold and from a warm cache."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import hrl
from experiments.benchmarks import inputs
from experiments.benchmarks.duels import BOTH, ROOMS
from experiments.benchmarks.features import FEATURES
from experiments.benchmarks.measure import Duel, Usage, duel, is_tiny, process, seconds, sized

IMPORTS = "import hydra, matplotlib.figure, pandas, pyarrow.parquet, scipy.sparse.csgraph"
SMALL = "options=both seeds=10 episodes=100"
COMMANDS = [
    SMALL,
    "experiment=four_rooms",
    "experiment=building",
    "experiment=planning",
    "experiment=maxq seeds=10",
    "experiment=discovery",
    "env=food_predator agent=modular seeds=2",
    "env=pacman options=pacman agent=mcts agent.steps=1000 episodes=1",
    "env=live env.id=Blackjack-v1 seeds=2 episodes=10000",
    "env=map env.path=maze.txt steps=1e6 seeds=2",
    "env=graph env.path=edges.csv env.goal=0 steps=1e6 seeds=2",
    "options=both seeds=300 steps=3000 start_from=earlier",
    "-m hydra/sweeper=optuna 'agent.alpha=interval(0.01,1)' hydra.sweeper.n_trials=20",
]


def command(line: str, folder: Any, module: str = "main", **environment: str) -> Usage:
    program = f"import sys; from hrl.cli.{module} import main; sys.exit(main())"
    if is_tiny() and module == "main":
        line = re.sub(r"\bepisodes=\d+", "", line).replace("n_trials=20", "n_trials=2")
        line += " steps=20 seeds=2"
    return process("-c", program, *shlex.split(line), folder=folder, **environment)


def cold_and_warm(run: Callable[..., Usage]) -> tuple[Usage, Usage]:
    """`run` takes a name for its turn, and variables for its environment."""
    if is_tiny():
        return (once := run("tiny")), once
    with tempfile.TemporaryDirectory() as cache:
        return run("cold", NUMBA_CACHE_DIR=cache), run("warm", NUMBA_CACHE_DIR=cache)


def features() -> list[dict[str, str]]:
    rows = []
    for name in FEATURES:
        arguments = "-m", "experiments.benchmarks.features", name
        cold, warm = cold_and_warm(lambda _, given=arguments, **cache: process(*given, **cache))
        shown = {"Cold, s": f"{float(cold.output):.2g}", "Warm, s": f"{float(warm.output):.2g}"}
        rows.append({"Through Python": name, **shown, "Peak, MB": f"{warm.megabytes:.0f}"})
    return rows


def commands() -> list[dict[str, str]]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        inputs.write_map(Path(folder), 450)
        inputs.write_edges(Path(folder), 10**6)
        command("options=both seeds=300 steps=3000 out=earlier", folder)
        for i, line in enumerate(COMMANDS):
            cold, warm = cold_and_warm(
                lambda turn, start=f"{line} out={i}", **cache: command(
                    start + turn, folder, **cache
                )
            )
            times = {"Cold, s": f"{cold.seconds:.1f}", "Warm, s": f"{warm.seconds:.1f}"}
            rows.append({"Command": f"hrl {line}", **times, "Peak, MB": f"{warm.megabytes:.0f}"})
    return rows


def sweeps() -> list[Duel]:
    """On all cores. Each setting is 100 seeds × 1,000 episodes of four rooms, with options."""
    with tempfile.TemporaryDirectory() as folder:
        job = min(command(f"{SMALL} out=small{i}", folder).seconds for i in range(3))
        imports = min(process("-c", IMPORTS).seconds for _ in range(3))
        duels = [duel("A small hrl job", "importing its dependencies", job, imports, "s")]
        alphas, used = np.linspace(0.025, 0.5, sized(20, 2)).round(3), {}
        for count in (200, 2000):
            epsilons = np.linspace(0.02, 0.2, sized(count // 20, 2)).round(5)
            grid = " ".join(
                f"agent.{k}={','.join(map(str, v))}"
                for k, v in [("alpha", alphas), ("epsilon", epsilons)]
            )
            used[count] = (
                command(f"-m options=both seeds=100 {grid} out=study", folder),
                command("study", folder, "report"),
            )
            again = command(f"-m options=both seeds=100 {grid} out=study", folder)
            shutil.rmtree(Path(folder, "study"))
    agents = [
        hrl.SMDPQLearning(BOTH, alpha=a, epsilon=e)
        for a in alphas
        for e in np.linspace(0.02, 0.2, sized(10, 2))
    ]
    learning = seconds(
        lambda: [
            len(hrl.run(ROOMS, a, episodes=sized(1000, 2), seeds=sized(100, 2)).jobs)
            for a in agents
        ]
    )
    (sweep, report), (larger, its_report) = used.values()
    return [
        *duels,
        duel("A sweep of 200 settings", "the same in hrl.run", sweep.seconds, learning, "s"),
        duel(
            f"Its report ({report.megabytes:.0f} MB)",
            "the sweep",
            report.seconds,
            sweep.seconds,
            "s",
        ),
        duel("A sweep of 2,000", "that of 200", larger.seconds, sweep.seconds, "s"),
        duel("The same again, all done", "importing its dependencies", again.seconds, imports, "s"),
        duel(
            f"The report of 2,000 ({its_report.megabytes:.0f} MB)",
            "that of 200",
            its_report.seconds,
            report.seconds,
            "s",
        ),
    ]
