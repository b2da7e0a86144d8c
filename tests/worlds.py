"""Small worlds with known answers, and dense reference solutions that share no code with hrl."""

import attrs
import numpy as np

import hrl
from hrl import Random
from hrl.options.execution import Execution


def corridor(rewards, gamma=0.9, ends=True):
    """States 0, 1, ... with one action. The last step ends the episode, or else loops."""

    def outcomes(s, _):
        last = s == len(rewards) - 1
        yield 1.0, (s if last and not ends else s + 1), rewards[s], last and ends

    return hrl.MDP.from_function(outcomes, start=0, actions=["go"], gamma=gamma)


def random_arrays(rng, S=8, A=3, reach=3):
    P = np.zeros((S, A, S))
    for s, a in np.ndindex(S, A):
        P[s, a, rng.choice(S, reach, replace=False)] = rng.dirichlet(np.full(reach, 3))
    return P, rng.normal(size=(S, A))


def random_mdp(rng, gamma=0.9, ends=True, **shape):
    """The MDP, and its P with termination taken out, and its R."""
    P, R = random_arrays(rng, **shape)
    if not ends:
        return hrl.MDP.from_arrays(P, R, gamma=gamma), P, R
    P = 0.9 * P
    P[:, :, -1] += 0.1
    mdp = hrl.MDP.from_arrays(P, R, gamma=gamma, terminal=[len(P) - 1])
    P[-1], P[:, :, -1], R[-1] = 0, 0, 0
    return mdp, P, R


def random_option(rng, mdp, everywhere=False):
    S, A = mdp.n_states, mdp.n_actions
    initiation = (rng.random(S) < 0.6) | (np.arange(S) == 0) | everywhere
    beta = rng.choice([0, 0.3, 0.7, 1], S)
    return hrl.Option(initiation, rng.dirichlet(np.ones(A), S), beta)


def dense_model(P, R, gamma, option):
    step = np.einsum("sa,sat->st", option.policy, P)
    inverse = np.linalg.inv(np.eye(len(P)) - gamma * step * (1 - option.termination))
    return inverse @ (option.policy * R).sum(1), inverse @ (gamma * step * option.termination)


def dense_q(P, R, gamma, options=(), primitives=True):
    models = [(R[:, a], gamma * P[:, a], True) for a in range(R.shape[1]) if primitives]
    models += [(*dense_model(P, R, gamma, o), o.initiation) for o in options]
    V = np.zeros(len(P))
    for _ in range(5000):
        Q = np.stack([np.where(can, r + F @ V, -np.inf) for r, F, can in models], 1)
        V, before = Q.max(1), V
        if np.array_equal(V, before):
            break
    return Q


def learned(world, agent, **settings):
    """The first seed's final Q."""
    return hrl.run(world, {"a": agent}, **settings).q["a"][0]


def sampled_model(mdp, option, state, runs):
    """R, F's row and the duration, from executions by the code that learners use."""
    task = hrl.Task.of(mdp, [option])
    run, R, F, k = (
        Execution.of(task.env, task.options, Random.from_seed(2), Random.from_seed(1)),
        0,
        np.zeros(mdp.n_states),
        0,
    )
    for _ in range(runs):
        run.state = state
        run.begin(0)
        while run.running:
            run.step()
        R, k = R + run.reward, k + run.steps
        F[run.state] += run.discount
    return R / runs, F / runs, k / runs


@attrs.frozen(kw_only=True)
class Ring(hrl.Simulator):
    """Six cells in a ring, and a lamp that each lap lights. Staying ends the episode in cell 3."""

    gamma: float = 0.8
    actions = ("back", "on", "stay")

    def reset(self, rng):
        return rng.integers(3), 0

    def step(self, state, action, rng):
        return ring_step(state, action, rng.random() < 0.2)

    def view(self):
        return hrl.View(ring_index, 12)


def ring_step(state, action, slips):
    cell, lamp = state
    if action == 2:
        return state, 1.0 + lamp if cell == 3 else -0.1, cell == 3
    after = (cell + (1 if (action == 1) != slips else -1)) % 6
    return (after, 1 if cell == 5 and after == 0 else lamp), -0.05 * cell, False


def ring_index(state):
    return 2 * state[0] + state[1]


def ring_mdp():
    def outcomes(state, action):
        for chance, slips in [(0.8, False), (0.2, True)]:
            yield chance, *ring_step(state, Ring.actions.index(action), slips)

    start = {(cell, 0): 1 / 3 for cell in range(3)}
    return hrl.MDP.from_function(outcomes, start=start, actions=Ring.actions, gamma=0.8)


def ring_live():
    return hrl.envs.live(
        lambda: hrl.gym.WorldEnv(Ring()), gamma=0.8, view=lambda seen: tuple(seen.tolist())
    )


def ring_options(world):
    """The primitives, a sure option, a random one, and two levels of options over those."""
    flat = hrl.primitives(world)
    onward = hrl.Option(lambda s: s[0] != 3, 1, lambda s: 1.0 if s[0] == 3 else 0.25, "onward")
    mixed = {(cell, lamp): {0: 0.3, 1: 0.7} for cell in range(6) for lamp in range(2)}
    wander = hrl.Option({(0, 0), (1, 0), (3, 0), (3, 1)}, mixed, 0.5, "wander")
    tour = hrl.Option(None, lambda s: int(s[0] == 3), 0.4, "tour", over=[onward, wander])
    both = dict.fromkeys(mixed, {0: 0.6, 1: 0.4})  # noqa: RUF024
    return [*flat, onward, wander, tour, hrl.Option(None, both, 0.5, "top", over=[tour, flat[2]])]


def ring_hierarchy():
    cell = hrl.View(lambda s: s[0], 6)
    to = [hrl.Subtask("go", [0, 1], lambda s, goal=goal: s[0] == goal, cell) for goal in (0, 3)]
    return hrl.Subtask("root", [hrl.Child(to, pick=lambda s: s[1]), to[1], 2])
