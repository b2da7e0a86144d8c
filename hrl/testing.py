"""Checks of your own agent or world against exact solutions. Each raises AssertionError."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.core.frequencies import is_unlikely, with_tries
from hrl.core.random import Random, seed_words
from hrl.core.steps import State
from hrl.options.option import Option, primitives
from hrl.planning.solvers import solve
from hrl.runner.run import run
from hrl.worlds.mdp import MDP
from hrl.worlds.simulator import Simulator


def random_problem(seed: int = 0, *, gamma: float = 0.8) -> tuple[MDP, list[Option]]:
    """A small episodic MDP, with its primitives and two options whose π and β are random."""
    rng, S, A = np.random.default_rng(seed), 7, 3
    P = rng.dirichlet(np.full(S, 0.5), (S, A))
    mdp = MDP.from_arrays(P, rng.uniform(-0.5, 1, (S, A)), gamma=gamma, terminal=[S - 1])
    extended = [
        Option(None, rng.dirichlet(np.ones(A), S), rng.choice([0, 0.2, 0.5], S), f"random {i}")
        for i in range(2)
    ]
    return mdp, primitives(mdp) + extended


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def check_agent(
    make: Callable[[list[Option]], Agent], *, steps: int = 3_000_000, tolerance: float = 0.06
) -> None:
    """`make(options)` must give an agent whose table `q` converges to the optimal values.

    So give it a falling step size, such as `VisitCount()`, and much exploration. Its values are
    compared with `solve`'s, without and with a time limit, and its compiled run with an
    uncompiled one. It warns if the agent misvalues an option that is cut where it cannot start.
    """
    mdp, options = random_problem()
    agents = {"agent": make(options)}
    short: dict[str, Any] = {"steps": 500, "workers": 1}
    with jit.uncompiled():
        plain = run(mdp, agents, seeds=[1], **short).q["agent"][0]
    compiled = run(mdp, agents, seeds=[0, 1], **short).q["agent"][1]
    _require(
        np.allclose(plain, compiled, 1e-9, 0),
        "The same seed gave other values uncompiled. Draw only from self.rng, and keep all that"
        " changes in fields and arrays",
    )
    exact = solve(mdp, agents["agent"].options).Q[:-1]
    for limit in (None, 4):
        q = run(mdp, agents, steps=steps, max_episode_steps=limit).q["agent"][0, :-1]
        state, option = np.unravel_index(abs(q - exact).argmax(), exact.shape)
        hint = (
            "Discount by t.discount, which is γᵏ, or 0 at termination"
            if limit is None
            else "It is right without a time limit: values must bootstrap through one. An option"
            " that it cuts short goes to learn_from_unfinished_option"
        )
        _require(
            abs(q - exact).max() <= tolerance,
            f"Q({state}, {option}) is {q[state, option]:.3f}, not {exact[state, option]:.3f}. "
            + hint,
        )
    _check_long_executions(make, steps)


def _check_long_executions(make: Callable[[list[Option]], Agent], steps: int) -> None:
    """Half of the executions take one step, and the others five more on average, at −1 each."""

    def outcomes(state: int, _: str) -> Any:
        ends = 0.2 if state else 0.5
        yield from [(ends, 2, -1, True), (1 - ends, 1, -1, False)]

    mdp = MDP.from_function(outcomes, start=0, actions=["go"], gamma=1)
    agent = make([Option({0}, "go", 0)])
    if agent.options is None:
        return
    q = run(mdp, {"agent": agent}, steps=steps, max_episode_steps=4).q["agent"][0, 0, 0]
    if abs(q + 3.5) > 0.3:
        warnings.warn(
            f"Under a time limit, an option worth -3.5 is learned as {q:.2f}. A cut execution must"
            " count with the value of going on, as in Learner.learn_from_unfinished_option",
            stacklevel=3,
        )


@attrs.define(eq=False)
class _Walk:
    """Takes uniformly random actions, and keeps the latest step."""

    world: Any
    actions: Any
    rng: Random
    scratch: np.ndarray
    state: State
    after: State
    action: int = 0
    reward: float = 0.0
    ended: bool = True

    def step(self, anew: bool) -> None:
        self.state = self.world.reset(self.rng) if self.ended or anew else self.after
        available = self.actions.startable(self.state, self.scratch)
        if len(available) == 0:
            raise AssertionError("A state that is not terminal allows no action")
        self.action = available[self.rng.integers(len(available))]
        outcome = self.world.step(self.state, self.action, self.rng)
        self.after, self.reward, self.ended = outcome.next_state, outcome.reward, outcome.terminated


def check_world(world: Simulator | MDP, exact: MDP | None = None, *, steps: int = 20_000) -> None:
    """Walk at random, compiled and uncompiled side by side, which must agree at every step.

    Rewards must be finite, and the world's views in range. `exact` is an MDP whose labels are the
    simulator's states, with actions in the same order: then every step must be one of its outcomes,
    at about its frequency. An MDP is checked against its own lists.
    """
    task = Task.of(world, None)
    env, mdp = task.env, task.env.traits.model
    views = [env.usual_view(None), *(module.view for module in env.modules())]
    indexers, seen = [env.indexer(view) for view in views if view], Counter[tuple[Any, ...]]()
    scratch, state = np.zeros(task.n_options, np.int32), env.traits.some_state
    plain = _Walk(env, task.options, Random(), scratch, state, state)
    plain.rng.seed(seed_words(0, 1), 0)
    twin = jit.clone(plain)
    steppers = [jit.Compiled(_Walk.step, twin, anew) for anew in (False, True)]
    for t in range(steps):
        anew = t % (world.max_episode_steps or 200) == 0
        plain.step(anew)
        steppers[anew]()
        step = plain.state, int(plain.action), plain.after, float(plain.reward), bool(plain.ended)
        _require(np.isfinite(plain.reward), f"This step has no finite reward: {step}")
        other = twin.state, twin.action, twin.after, twin.reward, twin.ended
        _require(
            np.allclose(jit.floats(step), jit.floats(other), 1e-9, 0),
            f"Uncompiled, a step was {step}, but compiled it was {other}. Draw only from rng, keep"
            " all that changes in the state, and integers within 64 bits",
        )
        for indexer in indexers:
            indexer.index(plain.after)
        seen[step] += 1
    if exact := exact or mdp:
        labelled = {
            (env.label(s), a, env.label(t), *rest): n for (s, a, t, *rest), n in seen.items()
        }
        _check_frequencies(labelled, exact)


def _check_frequencies(seen: dict[tuple[Any, ...], int], exact: MDP) -> None:
    for (state, action, after, reward, ended), count, n in with_tries(seen):
        listed = exact.transitions(state, exact.actions[action]) if state in exact.labels else []
        p = sum(p for p, s, r, e in listed if (s, e) == (after, ended) and np.isclose(r, reward))
        _require(
            p > 0 and not is_unlikely(count, n, p),
            f"Action {action} in state {state} led to {after} with reward {reward} {count} times in"
            f" {n}, but its exact probability is {p:.4g}",
        )
