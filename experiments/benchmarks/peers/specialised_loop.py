"""The practical limit: a numba loop written for this one task, with no logging.

Usage: python -m experiments.benchmarks.peers.specialised_loop
{flat|smdp} SEEDS STEPS. Prints steps per CPU second last.
"""

import sys
import time
from typing import Any

import numba
import numpy as np

from experiments.benchmarks.peers.four_rooms import (
    ACTION,
    ALPHA,
    CONTINUES,
    EPSILON,
    GAMMA,
    GOAL,
    INITIAL_Q,
    NEXT,
    START,
)

U = np.uint64
WIDTH = {"flat": 4, "smdp": 12}[sys.argv[1]]
EXPLORE_BELOW = U(EPSILON * 2**16)


@numba.njit(inline="always")
def xorshift(bits: Any) -> Any:
    bits ^= bits << U(13)
    bits ^= bits >> U(7)
    return bits ^ (bits << U(17))


@numba.njit(fastmath=True)
def learn(q: Any, successors: Any, action: Any, continues: Any, steps: int, bits: Any) -> int:
    state, taken, episodes = START, 0, 0
    while taken < steps:
        bits = xorshift(bits)
        bar = q[state, 0]
        for o in range(1, WIDTH):
            bar = max(bar, q[state, o])
        if bits & U(0xFFFF) < EXPLORE_BELOW:
            bar = -1.0
        ties, option = 0, 0
        for o in range(WIDTH):
            if q[state, o] >= bar:
                ties += 1
                option = o
        if ties > 1:
            skip = np.int64((bits >> U(16)) & U(0xFFFF)) * ties >> 16
            for o in range(WIDTH):
                if q[state, o] >= bar:
                    if skip == 0:
                        option = o
                        break
                    skip -= 1
        end, discount = state, 1.0
        while True:
            move = action[end, option] if WIDTH > 4 else option
            end = successors[end, move, (bits >> U(32)) * U(9) >> U(32)]
            taken += 1
            if WIDTH == 4 or end == GOAL or not continues[end, option]:
                break
            discount *= GAMMA
            bits = xorshift(bits)
        best = q[end, 0]
        for o in range(1, WIDTH):
            best = max(best, q[end, o])
        target = discount * (1.0 if end == GOAL else GAMMA * best)
        q[state, option] += ALPHA * (target - q[state, option])
        state = end
        if state == GOAL:
            state = START
            episodes += 1
    return episodes


def run(seed: int, steps: int) -> int:
    bits = np.random.SeedSequence(seed).generate_state(1, U)[0]
    return learn(INITIAL_Q[:, :WIDTH].copy(), NEXT, ACTION, CONTINUES, steps, bits)


seeds, steps = int(sys.argv[2]), int(sys.argv[3])
run(0, 1)
began = time.process_time()
episodes = sum(run(seed, steps) for seed in range(seeds))
elapsed = time.process_time() - began
print(f"{seeds * steps / episodes:.1f} steps per episode")
print(round(seeds * steps / elapsed))
