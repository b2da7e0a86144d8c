"""The same task in simpleoptions, the options library that a researcher would pick today.

Usage: python -m experiments.benchmarks.peers.simpleoptions_agent
{flat|smdp|intra} SEEDS STEPS. Prints steps per CPU second
last. Its "intra" is macro-Q and intra-option learning together; it offers no pure form.
"""

import random
import sys
import time
from typing import Any

from simpleoptions import BaseEnvironment, BaseOption, OptionAgent, PrimitiveOption

from experiments.benchmarks.peers import four_rooms as task

NEXT, ACTIONS = task.NEXT.tolist(), [0, 1, 2, 3]


class FourRooms(BaseEnvironment):
    def __init__(self, rng: random.Random) -> None:
        super().__init__()
        self.rng, self.state, self.steps = rng, task.START, 0

    def reset(self, state: Any = None) -> Any:
        self.state = task.START
        return self.state

    def step(self, action: Any, state: Any = None) -> Any:
        self.steps += 1
        self.state = NEXT[self.state][action][int(self.rng.random() * 9)]
        done = self.state == task.GOAL
        return self.state, float(done), done, {}

    def get_state_space(self) -> Any:
        return set(range(len(NEXT)))

    def get_action_space(self) -> Any:
        return set(ACTIONS)

    def get_available_actions(self, state: Any = None) -> Any:
        return ACTIONS

    def is_state_terminal(self, state: Any = None) -> Any:
        return state == task.GOAL

    def get_initial_states(self) -> Any:
        return [task.START]

    def get_successors(self, state: Any = None, actions: Any = None) -> Any:
        return list({after for row in NEXT[state] for after in row})

    def render(self, mode: str = "human") -> None:
        pass

    def close(self) -> None:
        pass


class Hallway(BaseOption):
    def __init__(self, column: int, moves: Any) -> None:
        self.column = column
        self.can_start = task.CAN_START[:, column].tolist()
        self.continues = task.CONTINUES[:, column].tolist()
        self.moves = [moves[a] for a in task.ACTION[:, column]]

    def initiation(self, state: Any) -> Any:
        return self.can_start[state]

    def policy(self, state: Any, test: bool = False) -> Any:
        return self.moves[state]

    def termination(self, state: Any) -> Any:
        return float(not self.continues[state])

    def __hash__(self) -> int:
        return 1000 + self.column


def run(kind: str, seed: int, steps: int) -> int:
    rng = random.Random(seed)
    env = FourRooms(rng)
    primitives = [PrimitiveOption(a, env) for a in ACTIONS]
    # A policy that returns PrimitiveOption objects switches intra-option updates on.
    hallways = [Hallway(o, primitives if kind == "intra" else ACTIONS) for o in range(4, 12)]
    env.set_options(primitives + ([] if kind == "flat" else hallways))
    agent = OptionAgent(
        env,
        epsilon=task.EPSILON,
        macro_alpha=task.ALPHA,
        intra_option_alpha=task.ALPHA,
        gamma=task.GAMMA,
        rng=rng,
    )
    agent.run_agent(num_epochs=1, epoch_length=steps, verbose_logging=False)
    return env.steps


began = time.process_time()
taken = sum(run(sys.argv[1], seed, int(sys.argv[3])) for seed in range(int(sys.argv[2])))
print(round(taken / (time.process_time() - began)))
