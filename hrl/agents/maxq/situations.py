"""What a task graph's functions say in each state: listed ahead in an MDP, and else when met."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.maxq.graph import Graph
from hrl.core.sparse import row_starts
from hrl.core.steps import State


@attrs.frozen(eq=False)
class Situations:
    """Each array has a row for each situation, which `locate` finds.

    Attributes:
        child: for each edge, the node that it calls, or NONE if that cannot run.
        completion: for each edge, its position in the table of C, or NONE.
        reward: for each action, its position in the table of rewards.
        done, pseudo_reward: for each node. An action is done where it does not exist.
    """

    child: np.ndarray
    completion: np.ndarray
    reward: np.ndarray
    done: np.ndarray
    pseudo_reward: np.ndarray
    source: Any

    @classmethod
    def blank(cls, graph: Graph, n_rows: int, source: Any) -> Situations:
        n_edges, n_nodes = sum(map(len, graph.edges)), graph.root + 1
        return cls(
            child=np.zeros((n_rows, n_edges), int),
            completion=np.zeros((n_rows, n_edges), int),
            reward=np.zeros((n_rows, graph.n_actions), int),
            done=np.zeros((n_rows, n_nodes), bool),
            pseudo_reward=np.zeros((n_rows, n_nodes)),
            source=source,
        )

    def locate(self, state: State, terminated: bool) -> int:
        """A row, which holds until two other states have been located."""
        return self.source.locate(self, state, terminated)


@attrs.frozen(eq=False)
class Packing:
    """Where the values of several views stand in one table.

    Those that see whole states come last, and take turns, so that the table can grow with a live
    environment's states.
    """

    offset: np.ndarray
    stride: np.ndarray
    n_viewed: int
    n_whole: int

    @classmethod
    def of(cls, sizes: list[int | None]) -> Packing:
        """None is the size of a view of whole states."""
        is_whole = np.array([size is None for size in sizes])
        begins, n_whole = row_starts(np.array([size or 0 for size in sizes])), int(is_whole.sum())
        offset = np.where(is_whole, begins[-1] + np.cumsum(is_whole) - 1, begins[:-1])
        stride = np.where(is_whole, n_whole, 1)
        return cls(jit.constant(offset), jit.constant(stride), int(begins[-1]), n_whole)

    def size(self, n_states: int) -> int:
        return self.n_viewed + self.n_whole * n_states

    def position(self, view: int, index: int) -> int:
        return self.offset[view] + self.stride[view] * index


class RootEnds(ValueError):
    """Raised with a state."""

    def __str__(self) -> str:
        return f"The root must last as long as the episode, but ends in {self.args[0]!r}"


class NoChild(ValueError):
    """Raised with a state, and a subtask's name or number."""

    def __str__(self) -> str:
        state, subtask = self.args
        who = f"Subtask '{subtask}'" if isinstance(subtask, str) else "A subtask"
        return f"{who} has no child that can run in {state!r}"


class NoSuchPlace(IndexError):
    """Raised with a place and a state."""

    def __str__(self) -> str:
        return f"A Child's pick gave {self.args[0]} in {self.args[1]!r}, which is outside its list"
