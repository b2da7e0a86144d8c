"""Worlds and files to time."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import hrl
from experiments.benchmarks.measure import sized


def rooms(size: int, rows: int = 2, columns: int = 2) -> hrl.MDP:
    return hrl.envs.rooms(sized(size, 5), rows=sized(rows, 2), columns=sized(columns, 2))


def random_mdp(n_states: int, n_actions: int = 8, successors: int = 10) -> hrl.MDP:
    rng, rows = np.random.default_rng(0), n_states * n_actions
    chances = rng.dirichlet(np.ones(successors), rows).ravel()
    parts = chances, rng.integers(n_states, size=len(chances)), successors * np.arange(rows + 1)
    return hrl.MDP.from_arrays(
        sparse.csr_array(parts, (rows, n_states)), rng.random((n_states, n_actions)), gamma=0.99
    )


def catch() -> hrl.MDP:
    """OpenSpiel's catch(rows=51, columns=5). A state is (row, ball's column, paddle)."""

    def outcomes(state: tuple[int, int, int], move: int) -> Any:
        row, ball, paddle = state[0] + 1, state[1], min(max(state[2] + move, 0), 4)
        yield 1, (row, ball, paddle), (row == 50) * (1 if paddle == ball else -1), row == 50

    start = {(0, ball, 2): 0.2 for ball in range(5)}
    return hrl.MDP.from_function(outcomes, start=start, actions=(-1, 0, 1), gamma=1)


def write_map(folder: Path, side: int) -> Path:
    """A maze: each cell of an odd row and column opens upward or to the left."""
    side = sized(side, 20)
    cells, upward = np.full((side, side), "#"), np.random.default_rng(0).random((side, side)) < 0.5
    rows, columns = np.mgrid[1 : side - 1 : 2, 1 : side - 1 : 2].reshape(2, -1)
    up = (upward[rows, columns] | (columns == 1)) & (rows > 1)
    cells[rows, columns] = cells[rows - up, columns - (~up & (columns > 1))] = "."
    cells[1, 1], cells[rows[-1], columns[-1]] = "G", "S"
    (path := folder / "maze.txt").write_text("\n".join(map("".join, cells)))
    return path


def write_edges(folder: Path, count: int) -> Path:
    """A random graph with five edges from each state, and three hubs that lead everywhere."""
    rng, n = np.random.default_rng(0), sized(count, 800) // 8
    source = np.concatenate([np.repeat(np.arange(n), 5), np.repeat([1, 2, 3], n)])
    target = np.concatenate([rng.integers(n, size=5 * n), np.tile(np.arange(n), 3)])
    table = pd.DataFrame(
        {"from": source, "to": target, "reward": -rng.integers(1, 10, len(source))}
    )
    table.drop_duplicates(["from", "to"]).to_csv(path := folder / "edges.csv", index=False)
    return path
