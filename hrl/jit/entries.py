"""Finds the machine code for a call: in this process, else on disk, else by compiling."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from hrl.collector import uncollected
from hrl.jit import cache, interrupts, origins
from hrl.jit.fingerprint import Walk, digest, fingerprint, walked
from hrl.jit.layout import Layout
from hrl.jit.machine_code import MachineCode, compiler_digest
lazy from hrl.jit.compiler import entry

Place = tuple[str, int]


class Entry(NamedTuple):
    """`call` takes the address of a layout's words. `moves` says where lines of code have gone."""

    call: Callable[[int], Any]
    moves: dict[Place, Place]

    def relocate(self, error: Exception) -> None:
        """Make an error name the lines where the code now stands."""

        def moved(found: re.Match[str]) -> str:
            place = found[1], int(found[2])
            return 'File "{}", line {}'.format(*self.moves.get(place, place))

        if self.moves and error.args and isinstance(error.args[0], str):
            error.args = re.sub(r'^File "(.+?)", line (\d+)', moved, error.args[0]), *error.args[1:]
        last = error.__traceback__
        while last and (after := last.tb_next):
            if place := self.moves.get((after.tb_frame.f_code.co_filename, after.tb_lineno)):
                last.tb_next = None
                error.add_note('It was raised at File "{}", line {}.'.format(*place))
            last = last.tb_next


_entries: dict[str, Entry] = {}


def entry_for(function: Any, layout: Layout) -> Entry:
    code = {function: walked(function), **layout.code}
    key = digest(compiler_digest(), code[function].digest, layout.name)
    local_key = digest(key, [walk.local_digest for walk in code.values()])
    if local_key not in _entries:
        places = origins.places(each for walk in code.values() for each in walk.codes)
        _entries[local_key] = _stored(key, places) or interrupts.patiently(
            lambda: _compiled(function, layout, code, key, local_key, places), "Compiling"
        )
    return _entries[local_key]


def _stored(key: str, places: list[Place]) -> Entry | None:
    stored = cache.read(key)
    machine_code = MachineCode.from_bytes(stored) if stored else None
    if not machine_code or not (call := machine_code.loaded()):
        return None
    pairs = zip(machine_code.places, places, strict=False)
    return Entry(call, {old: new for old, new in pairs if old != new})


@uncollected()
def _compiled(
    function: Any, layout: Layout, code: dict[Any, Walk], key: str, name: str, places: list[Place]
) -> Entry:
    is_own = all(walk.is_own for walk in code.values())
    call, machine_code = entry.compile_entry(function, layout.arguments, name, is_own)
    # The compiler reads code and constants as they stand now, and not as they were laid out.
    is_true = all(w.is_lasting and w.local_digest == fingerprint(x) for x, w in code.items())
    if machine_code and is_true:
        cache.write(key, machine_code._replace(places=places).as_bytes())
    return Entry(call, {})
