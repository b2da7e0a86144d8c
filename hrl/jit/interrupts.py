"""Lets Ctrl-C, or another thread, stop code that is compiled or compiling."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from numba.core import cgutils, types
from numba.extending import intrinsic

from hrl.jit.natives import native

T = TypeVar("T")
_TURNS = 2**20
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


def emit_poll(context: Any, builder: Any) -> None:
    api = context.get_python_api(builder)
    gil = api.gil_ensure()
    function = api.unserialize(api.serialize_object(poll))
    result = cgutils.alloca_once_value(builder, api.get_null_object())
    with cgutils.if_likely(builder, cgutils.is_not_null(builder, function)):
        builder.store(api.call_function_objargs(function, []), result)
    api.decref(function)
    api.decref(builder.load(result))
    api.gil_release(gil)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(result))):
        context.call_conv.return_exc(builder)


@intrinsic
def _listen(typing_context: Any, turns: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        last = values[0].type(_TURNS - 1)
        with cgutils.if_unlikely(
            builder, builder.icmp_signed("==", builder.and_(values[0], last), last)
        ):
            emit_poll(context, builder)
        return context.get_dummy_value()

    return types.none(types.int64), generate


@native(lambda turns: lambda turns: _listen(turns))
def listen(turns: int) -> None:
    """In a loop that may be long: `poll` at one in about a million values of this count."""
    if turns % _TURNS == _TURNS - 1:
        poll()


def patiently(work: Callable[[], T]) -> T:
    """Do it on another thread, while this one listens.

    LLVM does not hear Ctrl-C, and its calls back into Python swallow it. After an interrupt, the
    work goes on until it next calls `poll`.
    """
    stop, pool = threading.Event(), ThreadPoolExecutor(1)

    def stoppable() -> T:
        with stopped_by(stop):
            return work()

    try:
        future = pool.submit(stoppable)
        while not wait([future], 0.05).done:
            poll()
        return future.result()
    finally:
        stop.set()
        pool.shutdown(wait=False)
