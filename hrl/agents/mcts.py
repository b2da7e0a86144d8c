"""`MCTS`: tree search as an agent that replans at each decision, and as a planner on its own."""

import inspect
import time
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, prepared, prepared_copy
from hrl.agents.revision import Revision
from hrl.agents.tally import Tally
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import seed_words
from hrl.core.steps import NEVER, State
from hrl.core.view import View
from hrl.options.execution import Execution
from hrl.options.option import own_copy
from hrl.options.sets import option_set
from hrl.search import parts
from hrl.search.result import SearchResult
from hrl.search.rollouts import Rollouts
from hrl.search.tree import Tree
from hrl.search.uct import Search

MOST_NODES = 2**22
_NODES_PER_SECOND = 2**19
_MOST_EDGES = 2**24
_SLICE = 4096


def _now(_: int) -> float:
    return time.perf_counter()


@attrs.define(kw_only=True)
class MCTS(Agent):
    """Monte Carlo tree search. The curves gain `simulator_steps`.

    Attributes:
        simulations, steps, seconds: the budget of one search, which stops at whichever is spent
            first; 1,000 simulations if none is given. `steps` counts the simulator's.
        depth: the horizon, in primitive steps.
        backup: "mean" return, or "bellman": the best option, with outcomes weighted by frequency.
        exploration: UCT's c, in units of the range of the returns seen at each node.
        rollout: "options", uniformly random; "random", over the primitives; a list of options to
            draw from; a policy, as an option takes one; or None, to use `leaf` at once.
        rollout_depth: a further limit on a rollout's steps.
        constraint: a function of a state and an action, or a mask (S, A), of what rollouts may do.
        leaf: the value where a rollout stops: a function of the state, V (S,), or Q (S, O).
        view: what the rows of `leaf` are, if it was learned through a view.
    """

    simulations: int | None = checks.setting(None, checks.whole)
    steps: int | None = checks.setting(None, checks.whole)
    seconds: float | None = checks.setting(None, checks.number, 0, above=True)
    depth: int = checks.setting(50, checks.whole)
    backup: str = checks.setting("mean", checks.one_of, ["mean", "bellman"])
    exploration: float = checks.setting(0.5**0.5, checks.number, 0)
    rollout: Any = checks.converted(own_copy, "options", metadata=checks.PYTHON_ONLY)
    rollout_depth: int | None = checks.setting(None, checks.whole, 0)
    constraint: Any = checks.converted(own_copy, None, metadata=checks.PYTHON_ONLY)
    leaf: Any = checks.converted(own_copy, None, metadata=checks.PYTHON_ONLY)
    view: View | None = checks.converted(View.of, None)
    planner: _Planner = prepared()
    _ready: Any = prepared(**checks.PYTHON_ONLY, **jit.SCRATCH)

    def __attrs_post_init__(self) -> None:
        if isinstance(self.rollout, str):
            checks.one_of("rollout", self.rollout, ["options", "random"])

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        if task.env.traits.is_live:
            raise TypeError(
                "Search must return to earlier states, but a live environment only goes forward."
                " Use MDP.from_gymnasium, or write the world as an hrl.Simulator"
            )
        self.tally = Tally.of("simulator_steps", minimised="simulator_steps")
        self._make_planner(task)

    def renumber(self, task: Task, revision: Revision) -> None:
        self._make_planner(task)

    def _make_planner(self, task: Task) -> None:
        simulations = self.simulations or (NEVER if self.steps or self.seconds else 1000)
        in_time = int(self.seconds * _NODES_PER_SECOND) + 1000 if self.seconds else NEVER
        nodes = min(simulations, self.steps or NEVER, in_time, MOST_NODES) + 1
        edges = max(min(nodes * parts.widest_choice(task.options), _MOST_EDGES), task.n_options)
        settings = {
            "depth": self.depth,
            "exploration": self.exploration,
            "is_bellman": self.backup == "bellman",
        }
        run = Execution.of(task.env, task.options, self.rng, self.rng)
        search = Search.of(
            Tree.with_room(nodes, edges), run, self._rollouts(task), task.n_options, **settings
        )
        self.planner = _Planner(search, simulations, self.steps or NEVER, self.seconds or 0.0)

    def _rollouts(self, task: Task) -> Rollouts:
        env, flat = task.env, option_set(task.env, None)
        own = parts.rollout_options(self.rollout, env, task.options, flat)
        depth = NEVER if self.rollout_depth is None else self.rollout_depth
        return Rollouts(
            run=Execution.of(env, own, self.rng, self.rng),
            actions=flat,
            constraint=parts.constraint(self.constraint, env),
            leaf=parts.leaf(self.leaf, self.view, env, task.options),
            depth=0 if self.rollout is None else depth,
            rng=self.rng,
            scratch=np.zeros(max(own.calls.n_options, flat.calls.n_options), np.int32),
        )

    def choose(self, state: State) -> int:
        self.planner.begin(state)
        slices = 0
        while not self.planner.think():
            slices += 1
            jit.listen(slices * _SLICE - 1)
        self.tally.add(0, self.planner.search.steps)
        return self.planner.search.choice()

    def search(self, world: Any, state: Any, *, seed: int = 0) -> SearchResult:
        """Search once from a state: in an MDP its label, or else its number.

        What is prepared for a world is kept for the next search of it with the same settings.
        """
        given = [getattr(self, f.name) for f in attrs.fields(type(self)) if f.init]
        code = [jit.fingerprint(part) for part in given if inspect.isfunction(part)]
        # What is prepared holds all these objects, so their ids cannot pass to others.
        key = [*map(id, [world, *given, *(self.options or [])]), *code]
        if self._ready is None or key != self._ready.key:
            self._ready = _Standalone(self, world, key)
        return self._ready.search(state, checks.whole("seed", seed, 0))


@attrs.define(eq=False)
class _Planner:
    """A search and its budget."""

    search: Search
    simulations: int
    steps: int
    seconds: float
    clock: jit.Callback = attrs.Factory(lambda: jit.Callback(_now))
    deadline: float = 0.0

    def begin(self, state: State) -> None:
        self.search.begin(state)
        self.deadline = self.clock.call(0) + self.seconds if self.seconds else 0.0

    def think(self) -> bool:
        """Simulate for a short while, and return whether the budget is spent."""
        search, pause = self.search, self.search.steps + _SLICE
        while search.steps < pause:
            search.run_simulation()
            if search.tree.nodes[0].visits >= self.simulations or search.steps >= self.steps:
                return True
        return self.seconds > 0 and self.clock.call(0) >= self.deadline


class _Standalone:
    """Searches outside a run. Compiled code returns now and then, so that Ctrl-C is heard."""

    def __init__(self, settings: MCTS, world: Any, key: list[Any]) -> None:
        self.key, self.task = key, Task.of(world, settings.options)
        self.held = [getattr(settings, f.name) for f in attrs.fields(type(settings)) if f.init]
        agent: Any = prepared_copy(attrs.evolve(settings), self.task)
        self.planner, self.words = agent.planner, seed_words(0, 1)
        self.advance, self.steps = jit.Compiled(_advance, self.planner, self.words), 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the settings has nothing prepared."""
        return type(None), ()

    def search(self, state: Any, seed: int) -> SearchResult:
        env, search = self.task.env, self.planner.search
        search.root, search.steps = env.state_of(state), -1
        self.words[:] = seed_words(seed, 1)
        is_long = self.steps >= jit.LONG_RUN
        # A user's code may have been edited since.
        if self.advance.has_user_code or is_long != self.advance.specialise:
            self.advance = jit.Compiled(_advance, self.planner, self.words, specialise=is_long)
        while (choice := self.advance()) < 0:
            pass
        self.steps += search.steps
        labels = env.traits.model and env.traits.model.labels
        return SearchResult(search, choice, self.task.option_names, labels)


def _advance(planner: _Planner, words: np.ndarray) -> int:
    """The choice, or -1 if there is more to do. A search begins when its `steps` is negative."""
    if planner.search.steps < 0:
        planner.search.rng.seed(words, 0)
        planner.begin(planner.search.root)
    for _ in range(64):
        if planner.think():
            return planner.search.choice()
    return -1
