"""One compiled call, again and again from the same start, with no Python object touched between."""

import operator
from typing import Any

import numpy as np

from hrl.jit.compiled import Compiled
from hrl.jit.state import Moment, Snapshot


class Repeats:
    """Each call first rewinds what the snapshot covers: its fields to how they stand now, and its
    arrays to how they began. The objects catch up with the last call at `close`.

    It cannot serve a snapshot of attributes that are no fields, nor code that is interpreted.
    """

    def __init__(self, compiled: Compiled, snapshot: Snapshot, *watched: tuple[Any, str]) -> None:
        compiled.store()
        self.compiled, self.layout, self.snapshot = compiled, compiled.layout, snapshot
        fields = list(zip(map(id, snapshot.owners), snapshot.names, strict=True))
        nodes = {(id(owner), name): node for owner, name, node in self.layout.assignable}
        words = [leaf.word for field in fields if field in nodes for leaf in nodes[field].numbers()]
        self._rewound, self._start = np.array(words), self.layout.words[words]
        # The fields that have no words keep their values, which are put behind those that do.
        self._fixed = snapshot.moment().fields
        places = {field: place for place, field in enumerate(fields, len(nodes))}
        places |= {field: place for place, field in enumerate(nodes)}
        self._fields = operator.itemgetter(*map(places.__getitem__, fields))
        self._watched = operator.itemgetter(*(places[id(owner), name] for owner, name in watched))

    def __call__(self) -> tuple[Moment, tuple[Any, ...]]:
        """Where the call left the snapshot's state, and the `watched` fields."""
        self.layout.words[self._rewound] = self._start
        self.snapshot.restore_arrays()
        self.compiled.run()
        values = self.layout.values() + self._fixed
        return self.snapshot.moment(self._fields(values)), self._watched(values)

    def close(self) -> None:
        self.layout.load()
