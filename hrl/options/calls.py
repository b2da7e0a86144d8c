"""Options that call options, laid out as a tree."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.checks import PYTHON_ONLY
from hrl.options.option import Option, Primitive, names_of

MOST_CALLS = 2_000_000


@attrs.frozen(eq=False)
class Calls:
    """A *call* is an option together with the chain of options that called it.

    The first calls are the agent's own options. So one number stands for a whole call stack.
    """

    options: list[Option] = attrs.field(metadata=PYTHON_ONLY)
    names: list[str] = attrs.field(metadata=PYTHON_ONLY)
    parent: np.ndarray
    root: np.ndarray
    first_child: np.ndarray
    n_children: np.ndarray

    @classmethod
    def of(cls, top: list[Option]) -> "Calls":
        options, names, first = list(top), names_of(top), []
        parent, root = [-1] * len(top), list(range(len(top)))
        for call, option in enumerate(options):
            first.append(len(options))
            if option.over:
                options += option.over
                names += names_of(list(option.over))
                parent += [call] * len(option.over)
                root += [root[call]] * len(option.over)
                if len(options) > MOST_CALLS + len(top):
                    raise ValueError(f"These options nest in over {MOST_CALLS:,} ways")
        counts = [len(option.over) for option in options]
        return cls(options, names, *(jit.constant(x) for x in (parent, root, first, counts)))

    @property
    def are_nested(self) -> bool:
        return bool(self.n_children.any())

    def primitive_actions(self, actions: Sequence[Any]) -> np.ndarray:
        """Each call's action if it is a primitive, else -1."""
        for o in self.options:
            if isinstance(o, Primitive) and not (
                o.policy < len(actions) and str(actions[o.policy]) == o.name
            ):
                raise ValueError(f"{o!r} is a primitive of another world, with other actions")
        numbers = [o.policy if isinstance(o, Primitive) else -1 for o in self.options]
        return jit.constant(numbers, np.int32)
