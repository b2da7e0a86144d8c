"""Options that call options, laid out as a tree."""

import attrs
import numpy as np

from hrl import jit
from hrl.core.checks import PYTHON_ONLY
from hrl.core.labels import Labels
from hrl.options.option import Option, Primitive, names_of

MOST_CALLS = 2_000_000
NONE = -1


@attrs.frozen(eq=False)
class Calls:
    """A *call* is an option together with the chain of options that called it.

    The first `n_options` calls are the agent's own options. One number stands for a whole stack
    of options under way, since each call knows its `parent`.

    Attributes:
        primitive: each call's action if it is a primitive, else NONE.
        extended: the calls that are no primitives.
        place: each call's place among those, or NONE.
    """

    options: list[Option] = attrs.field(metadata=PYTHON_ONLY)
    names: list[str] = attrs.field(metadata=PYTHON_ONLY)
    n_options: int = attrs.field(metadata=jit.SHAPE)
    are_nested: bool = attrs.field(metadata=jit.SHAPE)
    parent: np.ndarray
    root: np.ndarray
    first_child: np.ndarray
    n_children: np.ndarray
    primitive: np.ndarray
    extended: np.ndarray
    place: np.ndarray

    @classmethod
    def of(cls, top: list[Option], actions: Labels) -> Calls:
        options, names, first_child = list(top), names_of(top), []
        parent, root = [NONE] * len(top), list(range(len(top)))
        for call, option in enumerate(options):
            first_child.append(len(options))
            if option.over:
                options += option.over
                names += names_of(list(option.over))
                parent += [call] * len(option.over)
                root += [root[call]] * len(option.over)
                if len(options) > MOST_CALLS + len(top):
                    raise ValueError(f"These options nest in over {MOST_CALLS:,} ways")
        primitive = np.array([_action_of(option, actions) for option in options], np.int32)
        is_extended = primitive == NONE
        return cls(
            options=options,
            names=names,
            n_options=len(top),
            are_nested=len(options) > len(top),
            parent=jit.constant(parent),
            root=jit.constant(root),
            first_child=jit.constant(first_child),
            n_children=jit.constant([len(option.over) for option in options]),
            primitive=jit.constant(primitive),
            extended=jit.constant(np.flatnonzero(is_extended), np.int32),
            place=jit.constant(np.where(is_extended, np.cumsum(is_extended) - 1, NONE)),
        )

    def has_children(self, call: int) -> bool:
        return self.are_nested and self.n_children[call] > 0

    def root_of(self, call: int) -> int:
        return self.root[call] if self.are_nested else call

    def caller(self, call: int) -> int:
        return self.parent[call] if self.are_nested else NONE

    def action_of(self, call: int, choice: int) -> int:
        """The action that an extended option takes by this choice, or NONE if it calls another."""
        if not self.has_children(call):
            return choice
        is_child = 0 <= choice < self.n_children[call]
        return self.primitive[self.first_child[call] + choice] if is_child else NONE

    def renumbered(self, later: Calls, options: np.ndarray) -> np.ndarray:
        """Each call's number among `later`, from those of the `options` that are unchanged."""
        numbers, new_root = np.full(len(self.root), NONE), options[self.root]
        kept = np.flatnonzero(new_root != NONE)
        there = np.flatnonzero(np.isin(later.root, options))
        # Under one option, calls stand in the same order on both sides.
        kept = kept[np.argsort(new_root[kept], kind="stable")]
        numbers[kept] = there[np.argsort(later.root[there], kind="stable")]
        return numbers


def _action_of(option: Option, actions: Labels) -> int:
    if not isinstance(option, Primitive):
        return NONE
    if option.policy < len(actions) and str(actions[option.policy]) == option.name:
        return option.policy
    for number, action in enumerate(actions):
        if str(action) == option.name:
            return number
    raise ValueError(f"{option!r} is a primitive of another world, with other actions")
