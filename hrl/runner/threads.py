"""Shares seeds among workers, with a progress bar, and stops them all on an error or Ctrl-C."""

import contextvars
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from hrl import jit
from hrl.runner.worker import SeedLog, Worker


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def run_seeds(workers: list[Worker], seeds: list[int], bar: Any, seconds: float) -> list[SeedLog]:
    """The logs of the first seeds: all that were begun within `seconds`.

    The calling thread is the first worker, so that it alone serves a debugger.
    """
    deadline = time.monotonic() + seconds
    logs: list[Any] = [None] * len(seeds)
    queue, stop = iter(range(len(seeds))), threading.Event()

    def show_progress() -> None:
        if not bar.disable:
            bar.update(sum(worker.progress for worker in workers) - bar.n)

    def work(worker: Worker, tick: Any) -> None:
        try:
            with jit.stopped_by(stop):
                for i in queue:
                    logs[i] = worker.run(seeds[i], tick)
                    if time.monotonic() > deadline:
                        break
        except jit.Cancelled:
            pass
        except BaseException:
            stop.set()
            raise

    with ThreadPoolExecutor(len(workers)) as pool:
        try:
            others = [
                pool.submit(contextvars.copy_context().run, work, worker, lambda: None)
                for worker in workers[1:]
            ]
            work(workers[0], show_progress)
            while wait(others, 0.05).not_done:
                show_progress()
            for future in others:
                future.result()
        finally:
            stop.set()
    return [log for log in logs if log is not None]
