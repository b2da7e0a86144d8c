"""Timing. Rivals take turns, and each keeps its best, so that a busy moment favours neither."""

import contextlib
import functools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

ROUNDS = 5
TINY = "HRL_BENCHMARK_TINY"
"""With this variable set, all inputs are tiny: it tests that the benchmarks run."""


def is_tiny() -> bool:
    return TINY in os.environ


def sized(full: int, tiny: int) -> int:
    return min(full, tiny) if is_tiny() else full


class Duel(NamedTuple):
    task: str
    rival: str
    ours: str
    theirs: str
    ratio: str


def duel(task: str, rival: str, ours: float, theirs: float, unit: str = "/s") -> Duel:
    """From two rates or, if the unit is "s", two times. The ratio is our speed over theirs."""
    ratio = theirs / ours if unit == "s" else ours / theirs
    shown = [f"{x:.3g} s" if unit == "s" else f"{x / 1e6:.3g}M{unit}" for x in (ours, theirs)]
    return Duel(
        task, rival, shown[0], shown[1], f"{ratio:.3g}×" if ratio < 100 else f"{ratio:.0f}×"
    )


def seconds(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_times(*works: Callable[[], Any], rounds: int = ROUNDS) -> list[float]:
    return best_of(*(functools.partial(seconds, work) for work in works), rounds=rounds)


def best_of(*timers: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The first round, which compiles, counts only if it is the only one."""
    times = [[timer() for timer in timers] for _ in range(sized(rounds, 1))]
    return [min(column) for column in zip(*times[len(times) > 1 :], strict=True)]


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


_WATCHER = """
import os, sys, time
began = time.perf_counter()
child = os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ)
_, status, usage = os.wait4(child, 0)
print(f"\\n{time.perf_counter() - began} {usage.ru_maxrss / 1024}")
sys.exit(bool(status))
"""


def process(*arguments: Any, folder: Any = None, **environment: str) -> Usage:
    """Run Python with these arguments, and measure it from outside.

    A child's peak memory begins at its parent's, so a small process stands between.
    """
    command = [sys.executable, "-S", "-c", _WATCHER, *map(str, arguments)]
    printed = subprocess.check_output(command, cwd=folder, env=os.environ | environment, text=True)
    output, _, figures = printed.rstrip().rpartition("\n")
    took, megabytes = map(float, figures.split())
    return Usage(took, megabytes, output)
