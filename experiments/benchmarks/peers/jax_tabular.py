"""The strongest JAX version found: float32, pre-drawn bits, in-place Q, no logging.

Usage: python -m experiments.benchmarks.peers.jax_tabular
{flat|smdp} SEEDS STEPS. It tries the seeds side by side (vmap)
and one after another (map), and prints the better rate, in steps per CPU second, last.
"""

import os
import sys
import time
from typing import Any

# Lets XLA compile the scan as one kernel; several times faster for a single seed.
os.environ["XLA_FLAGS"] = (
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np

from experiments.benchmarks.peers import four_rooms as task
from experiments.benchmarks.peers.four_rooms import ALPHA, EPSILON, GAMMA, GOAL, START

NEXT, ACTION, CONTINUES = (jnp.asarray(x.ravel()) for x in (task.NEXT, task.ACTION, task.CONTINUES))
UNCHECKED = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
# TIE_BREAK[mask * 12 + j] spreads twelve equally likely j over the actions set in mask.
TIED = [[a for a in range(4) if mask >> a & 1] or [0] for mask in range(16)]
TIE_BREAK = jnp.asarray([tied[j % len(tied)] for tied in TIED for j in range(12)], jnp.int32)


def get(table: Any, index: Any) -> Any:
    return table.at[index].get(**UNCHECKED)


def put(table: Any, index: Any, value: Any) -> Any:
    return table.at[index].set(value, unique_indices=True, **UNCHECKED)


def choose(row: Any, bits: Any) -> Any:
    explore, draw = (bits & 0xFFFF) < int(EPSILON * 2**16), (bits >> 16).astype(jnp.int32)
    if len(row) == 4:
        best = jnp.maximum(jnp.maximum(row[0], row[1]), jnp.maximum(row[2], row[3]))
        mask = sum((row[a] == best).astype(jnp.int32) << a for a in range(4))
        return get(TIE_BREAK, jnp.where(explore, 15, mask) * 12 + (draw * 12 >> 16))
    allowed, counts = jnp.where(explore, row > -1, row == row.max()), [jnp.int32(0)]
    for o in range(len(row)):
        counts.append(counts[-1] + allowed[o])
    skip = draw * counts[-1] >> 16
    return sum((count <= skip).astype(jnp.int32) for count in counts[1:])


def move(state: Any, action: Any, bits: Any) -> Any:
    return get(NEXT, (state * 4 + action) * 9 + ((bits >> 8) * 9 >> 24).astype(jnp.int32))


# Each step first writes the previous step's update, so that XLA keeps Q in place.
def flat_step(carry: Any, bits: Any) -> Any:
    q, state, row, best_next, action, after, episodes = carry
    done, old = after == GOAL, get(row, action)
    q = put(q, (state, action), old + ALPHA * (jnp.where(done, 1.0, GAMMA * best_next) - old))
    state = jnp.where(done, START, after)
    row = get(q, state)
    action = choose(row, bits[0])
    after = move(state, action, bits[1])
    return (q, state, row, get(q, after).max(), action, after, episodes + done), None


def smdp_step(carry: Any, bits: Any) -> Any:
    q, origin, option, old, discount, state, best_next, episodes = carry
    done = state == GOAL
    ends = done | ~get(CONTINUES, state * 12 + option)
    target = discount * jnp.where(done, 1.0, GAMMA * best_next)
    q = put(q, (origin, option), jnp.where(ends, old + ALPHA * (target - old), old))
    state = jnp.where(done, START, state)
    row = get(q, state)
    option, origin = jnp.where(ends, choose(row, bits[0]), option), jnp.where(ends, state, origin)
    old, discount = jnp.where(ends, get(row, option), old), jnp.where(ends, 1.0, discount * GAMMA)
    after = move(state, get(ACTION, state * 12 + option), bits[1])
    return (q, origin, option, old, discount, after, get(q, after).max(), episodes + done), None


def rate(kind: str, seeds: int, steps: int, side_by_side: bool) -> float:
    start, none, zero = np.int32(START), np.int32(0), np.float32(0)
    q = task.INITIAL_Q.astype(np.float32)
    first: Any
    if kind == "flat":
        step, first = flat_step, (q[:, :4], start, q[0, :4], zero, none, start, none)
    else:
        step, first = smdp_step, (q, start, none, zero, np.float32(1), start, zero, none)
    chunk = max(128 if side_by_side else 1024, 2**17 // seeds)
    shape = (chunk, seeds, 2) if side_by_side else (seeds, chunk, 2)
    source = np.random.SFC64(0)

    def draw() -> Any:
        return source.random_raw(chunk * seeds).view(np.uint32).reshape(shape)

    def advance(carry: Any, bits: Any) -> Any:
        if side_by_side:
            return jax.lax.scan(jax.vmap(step), carry, bits)[0]
        return jax.lax.map(lambda one: jax.lax.scan(step, *one)[0], (carry, bits))

    carry = tuple(jnp.array(np.repeat(np.asarray(x)[None], seeds, axis=0)) for x in first)
    compiled = jax.jit(advance, donate_argnums=0).lower(carry, draw()).compile()
    rounds = max(1, steps // chunk)
    began = time.process_time()
    for _ in range(rounds):
        carry = jax.block_until_ready(compiled(carry, draw()))
    elapsed, taken = time.process_time() - began, rounds * chunk * seeds
    print(
        f"{'vmap' if side_by_side else 'map'}: {taken / int(carry[-1].sum()):.1f} steps per episode"
    )
    return taken / elapsed


kind, seeds, steps = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
print(
    round(max(rate(kind, seeds, steps, mode) for mode in ([False, True] if seeds > 1 else [False])))
)
