"""Shares seeds among workers, a round at a time, and stops them all on an error or Ctrl-C."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from hrl import jit
from hrl.runner.copies import Orders
from hrl.runner.worker import SeedLog, Worker


class Pool:
    """Between rounds every worker stands still, perhaps in the middle of a seed.

    Attributes:
        finished: the logs of the seeds that have ended, for the caller to take.
    """

    def __init__(self, orders: Orders, seeds: list[int], size: int) -> None:
        self.orders, self.workers = orders, [Worker(orders) for _ in range(size)]
        self.finished: dict[int, SeedLog] = {}
        self._waiting = seeds[:0:-1]
        with jit.settled(orders.classes):
            self.workers[0].compile(seeds[0])

    def under_way(self) -> dict[int, Worker]:
        return {worker.seed: worker for worker in self.workers if worker.seed is not None}

    def has_work(self) -> bool:
        return bool(self._waiting or self.under_way())

    def run(self, is_over: Callable[[], bool], bar: Any) -> None:
        """One round. The calling thread is the first worker, so that it alone serves a debugger."""
        stop = threading.Event()

        def show_progress() -> None:
            if not bar.disable:
                bar.update(sum(worker.progress for worker in self.workers) - bar.n)

        def work(worker: Worker, tick: Callable[[], None]) -> None:
            try:
                with jit.stopped_by(stop), jit.settled(self.orders.classes):
                    while self._take_slice(worker) and not is_over():
                        tick()
            except jit.Cancelled:
                pass
            except BaseException:
                stop.set()
                raise

        with ThreadPoolExecutor(len(self.workers)) as threads:
            try:
                others = [
                    threads.submit(contextvars.copy_context().run, work, worker, lambda: None)
                    for worker in self.workers[1:]
                ]
                work(self.workers[0], show_progress)
                while wait(others, 0.05).not_done:
                    show_progress()
                for future in others:
                    future.result()
            finally:
                stop.set()

    def _take_slice(self, worker: Worker) -> bool:
        """Whether there was any left to take."""
        jit.poll()
        if (seed := worker.seed) is None:
            if (seed := self._next_seed()) is None:
                return False
            worker.begin(seed)
            if worker.repeats:
                self.finished.update(worker.take_seeds(self._next_seed))
                return True
        worker.take_slice(seed)
        if worker.is_finished():
            self.finished[seed] = worker.end()
        return True

    def _next_seed(self) -> int | None:
        try:
            return self._waiting.pop()
        except IndexError:
            return None
