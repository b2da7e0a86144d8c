"""Cuts numba's reports, which repeat the cause at every level of the call, down to the cause."""

import linecache
import re


class CompileError(TypeError):
    """Some code cannot be compiled. `full_report` holds all that numba said."""

    full_report: str


def shorten(error: Exception) -> CompileError:
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    noise = ("Failed in nopython", "No implementation of function Function(<intrinsic _enter")
    lines = [line.strip() for line in report.rpartition("raised a specific error:")[2].splitlines()]
    lines = [line.removeprefix("TypingError: ") for line in lines]
    cause = [line for line in lines if line and not line.startswith(noise)][:1]
    place = re.search(r'File "(.+?)", line (\d+)', report)
    where = []
    if place:
        where = [place[0], "  " + linecache.getline(place[1], int(place[2])).strip()]
    short = CompileError("\n  ".join(["This line cannot be compiled:", *where, *cause]))
    short.full_report = report
    return short
