"""A list of objects of any classes, which compiled code cannot index by itself."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from hrl.jit.deferred import parameters_of
from hrl.jit.state import constant

MOST_BRANCHES = 500


def _as_tuple(items: Sequence[Any]) -> Any:
    return tuple(items)


@attrs.frozen(eq=False)
class Switch:
    """`switch.method(i, ...)` is `items[i].method(...)`, for each of its `methods`.

    Items that run the same code on other data share a branch, so one more such item needs no new
    compile. In compiled code `i` must be in range.

    Attributes:
        is_open: whether more items may come. If not, and none are alike, each is compiled in.
    """

    items: Any = attrs.field(converter=_as_tuple)
    methods: tuple[str, ...] = attrs.field(metadata={"compiles": False})
    is_open: bool = attrs.field(default=False, metadata={"compiles": False})

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in object.__getattribute__(self, "methods"):
            raise AttributeError(name)
        return lambda which, *arguments: getattr(self.items[which], name)(*arguments)

    def branched(self, branches: list[Any], members: list[list[int]]) -> Any:
        """The form to compile. A branch is one item, or a `Series` of the items `members[b]`."""
        if len(branches) > MOST_BRANCHES:
            raise ValueError(
                f"These options or modules run {len(branches):,} different pieces of code, over the"
                f" limit of {MOST_BRANCHES}. Those that differ only in numbers count as one"
            )
        branch, place = [0] * len(self.items), [0] * len(self.items)
        for b, indices in enumerate(members):
            for position, i in enumerate(indices):
                branch[i], place[i] = b, position
        methods = tuple((n, len(parameters_of(getattr(self.items[0], n)))) for n in self.methods)
        cls = _branched_class(tuple(isinstance(b, Series) for b in branches), methods)
        return cls(constant(branch), constant(place), *branches)


class Series(list):
    """The layouts of some items that are alike."""


@functools.cache
def _branched_class(are_series: Sequence[bool], methods: tuple[tuple[str, int], ...]) -> type:
    names = [f"branch{b}" for b in range(len(are_series))]
    lines = ["class Branched:", *(f" {name}: object" for name in ["branch", "place", *names])]
    for method, n_arguments in methods:
        arguments = ", ".join(f"argument{i}" for i in range(n_arguments))
        lines.append(f" def {method}(self, which, {arguments}):")
        lines.append(f"  branch = {'self.branch[which]' if any(are_series) else 'which'}")
        for b, (name, is_series) in enumerate(zip(names, are_series, strict=True)):
            test = f"if branch == {b}: " if b < len(names) - 1 else ""
            item = f"self.{name}[self.place[which]]" if is_series else f"self.{name}"
            lines.append(f"  {test}return {item}.{method}({arguments})")
    namespace: dict[str, Any] = {"__name__": __name__}
    exec("\n".join(lines), namespace)
    return attrs.frozen(namespace["Branched"], eq=False)
