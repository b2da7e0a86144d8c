"""MAXQ's task graph, as a user describes it and as arrays."""

from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.sparse import row_starts
from hrl.core.view import View
from hrl.worlds.mdp import MDP

NONE = -1


@attrs.frozen(eq=False, repr=False)
class Child:
    """An edge of the graph.

    Attributes:
        task: a `Subtask`, an action, or a function from the state's label to one of those, as in
            Navigate(source).
        view: what its completion value depends on, as a `View` or a function of the label. By
            default that is the parent's view.
        final: whether the parent always ends with it, so that no completion value is stored.
    """

    task: Any
    view: Any = None
    final: bool = False


@attrs.frozen(eq=False)
class Subtask:
    """A node of the graph. Its functions take a state's label.

    Attributes:
        children: each a `Child`, a `Subtask` or an action.
        done: where it has ended; by default only with the episode.
        view: what its completion values depend on; by default the whole state.
        pseudo_reward: added, for its own choices alone, in the state where it ends.
        cooling: multiplies the softmax temperature each time that it ends without a penalty.
            Subtasks of one name share their temperature.
    """

    name: str
    children: Any = checks.converted(
        lambda each: tuple(c if isinstance(c, Child) else Child(c) for c in each), repr=False
    )
    done: Any = attrs.field(default=None, repr=False)
    view: Any = attrs.field(default=None, repr=False)
    pseudo_reward: Any = attrs.field(default=None, repr=False)
    cooling: float = checks.setting(1.0, checks.number, 0, 1, above=True)
    compiles: ClassVar[bool] = False


@attrs.frozen(eq=False)
class Hierarchy:
    """A root, and for some actions the function of the label on which their reward depends."""

    root: Subtask = attrs.field(validator=attrs.validators.instance_of(Subtask))
    action_views: dict[Any, Any] = attrs.field(factory=dict, repr=False)
    compiles: ClassVar[bool] = False

    @classmethod
    def of(cls, given: Any) -> "Hierarchy":
        return given if isinstance(given, Hierarchy) else cls(given)


@attrs.frozen(eq=False)
class Graph:
    """Nodes are the actions, and then the subtasks, each after its children. The last is the root.

    Attributes:
        first_edge: where each node's edges begin.
        child: (states, edges), the node that an edge calls, or NONE if that cannot run there.
        completion: (states, edges), the edge's row in the completion table, or NONE.
        leaf: (states, actions), the action's row in the table of rewards.
        done, pseudo_reward: (states, nodes).
        lowest: each subtask's first subtask below it, or else itself.
        family: each node's place among the temperatures, which have the factors `cooling`.
    """

    first_edge: np.ndarray
    child: np.ndarray
    completion: np.ndarray
    leaf: np.ndarray
    done: np.ndarray
    pseudo_reward: np.ndarray
    lowest: np.ndarray
    family: np.ndarray
    cooling: np.ndarray


class GraphBuilder:
    def __init__(self, mdp: MDP, root: Subtask, action_views: dict[Any, Any]) -> None:
        self.mdp, self.labels, A = mdp, list(mdp.labels), mdp.n_actions
        self.nodes: dict[Subtask, int] = {}
        self.done = list(mdp.choices.dense(np.zeros(len(mdp.choices.column), bool), True).T)
        self.pseudo, self.lowest, self.widths = (
            [np.zeros(mdp.n_states)] * A,
            list(range(A)),
            [0] * A,
        )
        self.child: list[np.ndarray] = []
        self.completion: list[np.ndarray] = []
        self.n_completions = self.n_rewards = 0
        self.leaf, views = [], {self._node(action, ()): v for action, v in action_views.items()}
        for a in range(A):
            rows, count = self._rows(views.get(a), ~self.done[a])
            self.leaf.append(self.n_rewards + rows)
            self.n_rewards += count
        self._node(root, ())
        if (s := checks.first_true(self.done[-1] & ~mdp.terminal)) is not None:
            raise ValueError(
                f"The root must last as long as the episode, but ends in {self.labels[s]!r}"
            )

    def _rows(self, view: Any, live: np.ndarray) -> tuple[np.ndarray, int]:
        """Each state's row. Without a view all states have one; a function's rows are those met."""
        if view is None:
            return np.arange(len(live)), len(live)
        if isinstance(view, View):
            return view.tabulate(self.mdp)
        seen: dict[Any, int] = {}
        pairs = zip(self.labels, live, strict=True)
        rows = [
            seen.setdefault(view(label), len(seen)) if is_live else 0 for label, is_live in pairs
        ]
        return np.array(rows), len(seen)

    def _asked(self, function: Any, mask: np.ndarray, dtype: type) -> np.ndarray:
        pairs = zip(self.labels, mask, strict=True)
        return np.array([function(s) if function and wanted else 0 for s, wanted in pairs], dtype)

    def _node(self, task: Any, above: tuple[Subtask, ...]) -> int:
        if not isinstance(task, Subtask):
            if (action := self.mdp.action_number(task)) < 0:
                raise ValueError(
                    f"{task!r} is no Subtask, and none of the actions {self.mdp.actions!r}"
                )
            return action
        if task in above:
            raise ValueError(f"Subtask '{task.name}' calls itself")
        if len(above) >= checks.MAX_DEPTH:
            raise ValueError(f"Subtask '{task.name}' is over the limit of {checks.MAX_DEPTH} deep")
        if task not in self.nodes:
            self._add(task, (*above, task))
        return self.nodes[task]

    def _add(self, task: Subtask, path: tuple[Subtask, ...]) -> None:
        done = self._asked(task.done, ~self.mdp.terminal, bool) | self.mdp.terminal
        edges = [self._edge(child, ~done, path) for child in task.children]
        if (
            s := checks.first_true(~done & (np.max(edges, axis=0, initial=NONE) == NONE))
        ) is not None:
            raise ValueError(
                f"Subtask '{task.name}' has no child that can run in {self.labels[s]!r}"
            )
        node = self.nodes[task] = len(self.done)
        for child, called in zip(task.children, edges, strict=True):
            rows, count = self._rows(child.view or task.view, called != NONE)
            self.completion.append(
                np.full(len(rows), NONE) if child.final else self.n_completions + rows
            )
            self.n_completions += 0 if child.final else count
        self.child += edges
        self.done.append(done)
        self.pseudo.append(self._asked(task.pseudo_reward, done, float))
        self.widths.append(len(edges))
        self.lowest.append(
            min([node, *(self.lowest[c] for c in np.unique(edges) if c >= self.mdp.n_actions)])
        )

    def _edge(self, child: Child, live: np.ndarray, path: tuple[Subtask, ...]) -> np.ndarray:
        called = np.full(len(live), NONE)
        for s in np.flatnonzero(live):
            node = self._node(
                child.task(self.labels[s]) if callable(child.task) else child.task, path
            )
            called[s] = NONE if self.done[node][s] else node
        return called

    def graph(self) -> Graph:
        cooling = {task.name: task.cooling for task in self.nodes}
        family = [0] * self.mdp.n_actions + [list(cooling).index(task.name) for task in self.nodes]
        by_state = self.child, self.completion, self.leaf, self.done, self.pseudo
        arrays: list[Any] = [
            *map(np.transpose, by_state),
            self.lowest,
            family,
            list(cooling.values()),
        ]
        return Graph(row_starts(np.array(self.widths)), *map(jit.constant, arrays))
