"""Four Sarsa modules under greatest mass on food and predator, as a straightforward NumPy loop."""

import numpy as np

MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])
MODULES = np.arange(4)


def learn(steps: int, alpha: float = 0.05, epsilon: float = 0.1, gamma: float = 0.9) -> float:
    """The mean reward of a step. `things` holds the three foods and then the predator."""
    rng, q, total = np.random.default_rng(0), np.zeros((4, 625, 8)), 0.0
    agent, things = rng.integers(5, size=2), rng.integers(5, size=(4, 2))

    def decide() -> tuple[np.ndarray, int]:
        seen = 25 * (agent @ (5, 1)) + things @ (5, 1)
        scores = q[MODULES, seen].sum(axis=0)
        allowed = np.flatnonzero((scores == scores.max()) | (rng.random() < epsilon))
        return seen, allowed[rng.integers(len(allowed))]

    seen, action = decide()
    for step in range(steps):
        agent = np.clip(agent + MOVES[rng.integers(8) if rng.random() < 0.1 else action], 0, 4)
        things[3] += np.sign(agent - things[3]) * (step % 2)
        met = (things == agent).all(axis=1)
        rewards = np.append(met[:3], 0.5 * (not met[3]))
        for food in np.flatnonzero(met[:3]):
            things[food] = rng.integers(5, size=2)
        after, following = decide()
        target = rewards + gamma * q[MODULES, after, following]
        q[MODULES, seen, action] += alpha * (target - q[MODULES, seen, action])
        seen, action, total = after, following, total + rewards.sum()
    return total / steps
