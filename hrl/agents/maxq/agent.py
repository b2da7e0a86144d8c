"""MAXQ-Q (Dietterich 2000): Q(i, s, a) = V(a, s) + C(i, s, a), learned for a whole task graph."""

from typing import Any, ClassVar, cast

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import counter, no_options, prepared
from hrl.agents.learner import Explorer
from hrl.agents.maxq.asking import asked
from hrl.agents.maxq.decomposition import Decomposition, Subtasks
from hrl.agents.maxq.graph import Graph
from hrl.agents.maxq.hierarchy import Hierarchy
from hrl.agents.maxq.listing import listed
from hrl.agents.maxq.situations import Packing
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.protocols import OptionSet
from hrl.core.random import top_two
from hrl.core.steps import State, Step
from hrl.core.view import Counter, Indexer
from hrl.options.calls import NONE
from hrl.options.columns import OWN
from hrl.values.table import Table
from hrl.values.view_table import ViewTable

_TRAIL = 256


@attrs.define(kw_only=True)
class MAXQ(Explorer):
    """An action's V moves to r. When child a of i ends in s′, then for each state s that it went
    through, N steps before, C(i, s, a) moves to γᴺ [C(i, s′, a*) + V(a*, s′)].

    With pseudo-rewards a second table C̃ adds them, and decides a* and the choices, while parents
    see only C. The limit is recursively optimal. Checkpoints evaluate the greedy policy that
    decides afresh from the root at every step.

    Attributes:
        hierarchy: the top `Subtask`, or a `Hierarchy`, which adds views for the actions.
    """

    options: None = no_options()
    hierarchy: Hierarchy = checks.converted(Hierarchy.of)
    option_set: Subtasks = prepared()
    values: Decomposition = prepared()
    primitives: OptionSet = prepared()
    has_pseudo_rewards: bool = prepared()
    gamma: float = prepared()
    cooling: np.ndarray = prepared()
    temperature_scale: np.ndarray = prepared()
    packings: tuple[Packing, Packing] = prepared()
    states: Indexer = prepared()
    is_wanted: np.ndarray = prepared()
    actions: np.ndarray = prepared()
    level: np.ndarray = prepared()
    """How many subtasks lie between the root and each call."""
    trail: np.ndarray = prepared()
    """For each step of the root's child, and each level, the position of C that is to move."""
    began: np.ndarray = prepared()
    """Where on the trail the call at each level began."""
    length: int = counter()
    n_states: int = counter()
    fixed_options: ClassVar[str] = "they are its subtasks"

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        graph = Graph(self.hierarchy.root, task.env.traits)
        self._prepare_values(graph, task)
        calls, node, edge = graph.calls()
        cooling = {each.name: each.cooling for each in filter(None, graph.subtasks)}
        family = [list(cooling).index(each.name) if each else 0 for each in graph.subtasks]
        self.cooling, self.temperature_scale = (
            jit.constant(list(cooling.values())),
            np.ones(len(cooling)),
        )
        subtasks = Subtasks(
            values=self.values,
            calls=calls,
            node=jit.constant(node),
            edge=jit.constant(edge),
            epsilon=self.epsilon or 0.0,
            temperature=self.temperature or 0.0,
            clock=self.clock,
            family=jit.constant(family),
            temperature_scale=self.temperature_scale,
        )
        self.execute(subtasks)
        level = np.zeros(len(node), np.int64)
        for call in range(calls.n_options, len(level)):
            level[call] = level[calls.parent[call]] + 1
        self.level, self.began = jit.constant(level), np.zeros(level.max() + 1, np.int64)
        self.trail = np.zeros((_TRAIL, len(self.began)), np.int32)
        self.primitives, self.gamma = task.options, task.env.gamma
        self.is_wanted = np.zeros(graph.root + 1, bool)
        self.actions = np.zeros(graph.n_actions, np.int32)

    def outline(self) -> Any:
        return self.hierarchy.outline()

    def _prepare_values(self, graph: Graph, task: Task) -> None:
        views = {graph.node(action): view for action, view in self.hierarchy.action_views.items()}
        by_action = [views.get(action) for action in range(graph.n_actions)]
        situations = listed if task.env.traits.model else asked
        each, of_edges, of_actions = situations(graph, by_action, task.env)
        self.packings, self.states = (of_edges, of_actions), each.source.whole
        self.n_states, initial = self.states.size, checks.number("initial_q", self.initial_q)

        def table(packing: Packing) -> Table:
            rows = Counter(packing.size(self.n_states))
            return ViewTable.filled(rows, 1, self.clock, initial, OWN)

        self.has_pseudo_rewards = any(task and task.pseudo_reward for task in graph.subtasks)
        completion = table(of_edges)
        self.values = Decomposition(
            situations=each,
            first_edge=graph.first_edge,
            lowest=jit.constant(graph.lowest()),
            rewards=table(of_actions),
            completion=completion,
            inner=table(of_edges) if self.has_pseudo_rewards else completion,
            subtask_values=np.zeros(graph.root + 1),
            scores=np.zeros(max(graph.n_actions, *map(len, graph.edges))),
        )

    def tables(self) -> dict[str, Table]:
        inner = {"inner_completion": self.values.inner} if self.has_pseudo_rewards else {}
        return {"reward": self.values.rewards, "completion": self.values.completion, **inner}

    def root(self) -> int:
        return len(self.is_wanted) - 1

    def choose(self, state: State) -> int:
        self.length = 0
        for level in range(len(self.began)):
            self.began[level] = 0
        return self.option_set.pick(state, self.root(), 0, self.rng)

    def learn_from_step(self, step: Step) -> None:
        situations, rewards = self.values.situations, self.values.rewards
        here = situations.locate(step.state, False)
        rewards.move_towards(situations.reward[here, step.action], 0, step.reward, self.alpha)
        self.extend_trail(here, step.call)
        after = situations.locate(step.next_state, step.terminated)
        call, has_ended = step.call, True
        while call != step.next_call:
            caller = self.caller(call)
            caller_ends = step.terminated or situations.done[after, caller]
            if has_ended or caller_ends:
                self.complete(call, after, caller_ends)
            if caller_ends and situations.pseudo_reward[after, caller] >= 0:
                self.cool(self.option_set.family[caller])
            self.began[self.level[call]] = self.length
            call, has_ended = self.option_set.calls.parent[call], caller_ends
        while step.last and call != NONE:
            self.complete_unfinished(call, after)
            call = self.option_set.calls.parent[call]

    def caller(self, call: int) -> int:
        """The subtask that made a call."""
        parent = self.option_set.calls.parent[call]
        return self.root() if parent == NONE else self.option_set.node[parent]

    def extend_trail(self, at: int, call: int) -> None:
        for level in range(self.level[call] + 1, len(self.began)):
            self.began[level] = self.length + 1
        while call != NONE:
            position = NONE
            # An edge such as Navigate(destination) may mean another subtask in this state.
            if self.is_meant(call, at):
                position = self.values.situations.completion[at, self.option_set.edge[call]]
            self.trail[self.length, self.level[call]] = position
            call = self.option_set.calls.parent[call]
        self.length += 1

    def is_meant(self, call: int, at: int) -> bool:
        subtasks = self.option_set
        return self.values.situations.child[at, subtasks.edge[call]] == subtasks.node[call]

    def complete(self, call: int, after: int, caller_ends: bool) -> None:
        caller = self.caller(call)
        outer, inner = 0.0, self.values.situations.pseudo_reward[after, caller]
        if not caller_ends:
            outer, inner = self.values.evaluate(caller, after)
        self.move_back(self.level[call], outer, inner)

    def complete_unfinished(self, call: int, after: int) -> None:
        """A time limit has cut this call, so what follows it is C(i, s′, a)."""
        if self.is_meant(call, after):
            values, edge = self.values, self.option_set.edge[call]
            outer = values.completion_value(values.completion, edge, after)
            inner = values.completion_value(values.inner, edge, after)
            self.move_back(self.level[call], outer, inner)

    def move_back(self, level: int, outer: float, inner: float) -> None:
        """Move C and C̃ in each state that the call at this level went through."""
        for i in range(self.length - 1, self.began[level] - 1, -1):
            position, outer, inner = self.trail[i, level], self.gamma * outer, self.gamma * inner
            if position != NONE:
                self.values.completion.move_towards(position, 0, outer, self.alpha)
                if self.has_pseudo_rewards:
                    self.values.inner.move_towards(position, 0, inner, self.alpha)

    def cool(self, family: int) -> None:
        scale = self.temperature_scale[family] * self.cooling[family]
        self.temperature_scale[family] = scale if scale > 1e-100 else 0.0

    def preferences(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """Over the primitives: 1 for each action that some chain of best children leads to."""
        values, situations, root = self.values, self.values.situations, self.root()
        at = situations.locate(state, False)
        values.evaluate(root, at)
        for node in range(root + 1):
            self.is_wanted[node] = node == root
        for node in range(root, len(self.actions) - 1, -1):
            if self.is_wanted[node] and not situations.done[at, node]:
                q = values.q_values(node, at)
                for k in range(len(q)):
                    if q[k] == top_two(q)[0]:
                        self.is_wanted[situations.child[at, values.first_edge[node] + k]] = True
        actions = self.primitives.startable(state, self.actions)
        for k in range(len(actions)):
            values.scores[k] = self.is_wanted[actions[k]]
        return actions, jit.part(values.scores, 0, len(actions))

    def is_full(self) -> bool:
        return self.length == len(self.trail) or self.n_states < self.states.size

    def grow(self) -> None:
        if self.length == len(self.trail):
            self.trail = np.vstack([self.trail, self.trail])
        self.n_states, (of_edges, of_actions) = self.states.size, self.packings
        for name, table in self.tables().items():
            cast(ViewTable, table).extend(
                (of_actions if name == "reward" else of_edges).size(self.n_states)
            )
