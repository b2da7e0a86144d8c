"""Lets Ctrl-C, or another thread, stop code that is compiled or compiling."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

lazy from tqdm import tqdm

from hrl.jit.natives import native

TURNS = 2**20
_thread = threading.local()


class Cancelled(BaseException):
    """This thread was told to stop."""


@contextlib.contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    """Meanwhile, `poll` raises `Cancelled` on this thread once the event is set."""
    before, _thread.stop = getattr(_thread, "stop", None), event
    try:
        yield
    finally:
        _thread.stop = before


def poll() -> None:
    """On the main thread, merely running in the interpreter lets it handle a signal."""
    stop = getattr(_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise Cancelled


@native
def listen(turns: int) -> None:
    """In a loop that may be long: `poll` at one in about a million values of this count."""
    if turns % TURNS == TURNS - 1:
        poll()


def awaited[T](future: Future[T], meanwhile: Callable[[], Any] = lambda: None) -> T:
    while not wait([future], 0.05).done:
        poll()
        meanwhile()
    return future.result()


def patiently[T](work: Callable[[], T], doing: str) -> T:
    """Do it on another thread, while this one listens and, on a terminal, says what it is `doing`.

    LLVM does not hear Ctrl-C, and its calls back into Python swallow it. After an interrupt, the
    work goes on until it next calls `poll`.
    """
    stop, pool = threading.Event(), ThreadPoolExecutor(1)

    def stoppable() -> T:
        with stopped_by(stop):
            return work()

    try:
        future = pool.submit(stoppable)
        with tqdm(
            desc=doing, bar_format="{desc}: {elapsed}", delay=1, leave=False, disable=None
        ) as line:
            return awaited(future, line.update)
    finally:
        stop.set()
        pool.shutdown(wait=False)
