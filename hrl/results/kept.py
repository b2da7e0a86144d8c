"""Each seed's whole agent: in memory, and as the two files that docs/storage.md describes."""

import contextlib
import copy
import functools
import json
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from hrl import jit
from hrl.agents.trained import Beginning, Ending
from hrl.core.missing import missing_in
from hrl.options.option import Option
from hrl.options.tabulated import without_functions
from hrl.results.decoding import Decoder
from hrl.results.encoding import Encoder

_rewinding = threading.Lock()


class KeptSeed(NamedTuple):
    """Most seeds share their worker's loop, and keep only the `moment` at which they left it."""

    ending: Ending
    snapshot: jit.Snapshot | None = None
    moment: jit.Moment | None = None


class KeptAgents:
    def __init__(
        self, beginning: Beginning, kept: dict[int, KeptSeed], left_out: list[str]
    ) -> None:
        self.left_out = left_out
        self._beginning, self._kept, self.seeds = beginning, kept, list(kept)

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredAgents, (self.seeds, self.left_out, self.files().copy)

    def beginning(self) -> Beginning:
        return self._beginning

    def ending(self, seed: int) -> Ending:
        """A copy, for the caller to change."""
        ending, snapshot, moment = self._kept[seed]
        with _rewinding:
            if snapshot:
                snapshot.restore(moment)
            return jit.clone(ending)

    def options(self, seed: int) -> list[Option]:
        options = self._kept[seed].ending.loop.task.options
        return (self.ending(seed).loop.task.options if options.is_learned else options).listed()

    def files(self) -> list[bytes]:
        """The contents of the JSON file and of the arrays' file."""
        encoder, groups = Encoder(), dict[int, list[int]]()
        for seed, kept in self._kept.items():
            groups.setdefault(id(kept.snapshot or kept.ending), []).append(seed)
        for task in [
            self._beginning.loop.task,
            *(self._kept[g[0]].ending.loop.task for g in groups.values()),
        ]:
            encoder.stand_ins |= _stored_options(task, encoder.stand_ins)
        record: dict[str, Any] = {"beginning": encoder.encode(self._beginning), "seeds": {}}
        for seeds in groups.values():
            ending, snapshot, _ = self._kept[seeds[0]]
            if snapshot:
                encoder.vary(snapshot, [self._kept[seed].moment for seed in seeds])
            options = ending.loop.task.options
            own = options if options.is_learned else ending.options or self._beginning.options
            parts = {"ending": encoder.encode(ending), "options": encoder.encode(own)}
            record["seeds"] |= {seed: {**parts, "place": i} for i, seed in enumerate(seeds)}
        return [json.dumps({**record, "nodes": encoder.nodes}).encode(), b"".join(encoder.frames)]


def _stored_options(task: Any, known: dict[int, Any]) -> dict[int, Option]:
    """By id, what is stored for each option: with its labels and, in an MDP, with no function."""
    mdp, stand_ins = task.env.traits.model, {}
    if task.options.is_learned or not len(task.options.calls.extended):
        return {}
    for option, listed in zip(task.option_list, task.options.listed(), strict=True):
        if id(option) not in known:
            # An option that it calls may be undefined where it never calls it.
            with contextlib.suppress(ValueError):
                listed = without_functions(listed, mdp) if mdp else listed
            has_source = option.source is not option
            stand_ins[id(option)] = copy.copy(listed).standing_for(option) if has_source else listed
    return stand_ins


class StoredAgents:
    """`files` reads them. Nothing is built until it is asked for."""

    def __init__(
        self, seeds: list[int], left_out: list[str], files: Callable[[], list[bytes]]
    ) -> None:
        self.seeds, self.left_out, self.files = seeds, left_out, files

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredAgents, (self.seeds, self.left_out, self.files().copy)

    @functools.cached_property
    def _opened(self) -> tuple[dict[str, Any], Decoder]:
        text, arrays = self.files()
        record = json.loads(text)
        return record, Decoder(record["nodes"], arrays)

    def _part(self, seed: int, name: str) -> Any:
        record, decoder = self._opened
        own = record["seeds"][str(seed)]
        with _rewinding:
            return decoder.decode(own[name], own["place"])

    def beginning(self) -> Beginning:
        record, decoder = self._opened
        with _rewinding:
            return decoder.decode(record["beginning"], 0)

    def ending(self, seed: int) -> Ending:
        return self._part(seed, "ending")

    def options(self, seed: int) -> list[Option]:
        options = self._part(seed, "options")
        options = options if isinstance(options, list) else options.listed()
        for option in options:
            if missing := missing_in(option):
                raise ValueError(f"{option!r} cannot be given whole: {missing.why}")
        return options
