"""Independent pieces of compiled work, on all the cores that this process may use."""

import contextvars
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from hrl.jit.interrupts import awaited, stopped_by


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def in_parallel[T](function: Callable[[Any], T], items: Sequence[Any], most: int = 8) -> list[T]:
    """The function of each item, on up to `most` threads. An error or Ctrl-C stops them all."""
    stop, n_threads = threading.Event(), min(available_cores(), len(items), most)
    if n_threads < 2:
        return list(map(function, items))

    def stoppable(item: Any) -> T:
        with stopped_by(stop):
            return function(item)

    pool = ThreadPoolExecutor(n_threads)
    try:
        futures = [pool.submit(contextvars.copy_context().run, stoppable, item) for item in items]
        return list(map(awaited, futures))
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
