"""Cuts numba's reports, which repeat the cause at every level of the call, down to the cause."""

import contextlib
import linecache
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError

from hrl.jit.errors import CompileError

_PACKAGE = Path(__file__).resolve().parents[2]


@contextlib.contextmanager
def blamed_on(place: Any) -> Iterator[None]:
    """On some code that it does not support, numba fails without saying where."""
    try:
        yield
    except TypingError as error:
        if "unknown operation, location: unknown location" not in str(error):
            raise
        problem = "numba cannot type something here. If it is a `:=`, assign on a line of its own"
        raise TypingError(problem, loc=place) from error
    except (AssertionError, AttributeError, KeyError, NotImplementedError, TypeError) as error:
        if isinstance(error, NumbaError):
            raise
        problem = f"numba cannot handle something here ({type(error).__name__}: {error})"
        raise TypingError(problem, loc=place) from error


@contextlib.contextmanager
def shortened() -> Iterator[None]:
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise _short(error) from None


def _short(error: Exception) -> CompileError:
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    noise = ("Failed in nopython", "No implementation of function Function(<intrinsic _enter")
    lines = [line.strip() for line in report.rpartition("raised a specific error:")[2].splitlines()]
    lines = [line.removeprefix("TypingError: ") for line in lines]
    lines = [line for line in lines if line and not line.startswith(noise)]
    cause = lines[: 1 + lines[0].endswith(":")] if lines else []
    places = re.findall(r'File "(.+?)", line (\d+)', report)
    # The innermost line of the user's own is the one to mend.
    own = [
        p
        for p in places
        if not Path(p[0]).resolve().is_relative_to(_PACKAGE) and p[0] != "<string>"
    ]
    where = []
    for file, line in (own or places)[:1]:
        where = [f'File "{file}", line {line}', "  " + linecache.getline(file, int(line)).strip()]
    short = CompileError("\n  ".join(["This line cannot be compiled:", *where, *cause]))
    short.full_report = report
    return short
