"""A list of objects of different classes, which compiled code cannot index."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import attrs

MOST_ITEMS = 64


def switch(items: Sequence[Any], *methods: str) -> Any:
    """An object whose `method(i, ...)` is `items[i].method(...)`; `items()` lists them."""
    if not 0 < len(items) <= MOST_ITEMS:
        raise ValueError(f"Compiled code takes 1 to {MOST_ITEMS} of these, not {len(items)}")
    parameters = [tuple(inspect.signature(getattr(items[0], m)).parameters) for m in methods]
    return _switch_class(len(items), tuple(zip(methods, parameters, strict=True)))(*items)


@functools.cache
def _switch_class(count: int, methods: tuple[tuple[str, tuple[str, ...]], ...]) -> type:
    names, lines = [f"item{i}" for i in range(count)], ["class Switch:"]
    lines += [f" {name}: object" for name in names]
    lines += [f" def items(self): return [{', '.join(f'self.{name}' for name in names)}]"]
    for method, parameters in methods:
        arguments = ", ".join(parameters)
        lines.append(f" def {method}(self, which, {arguments}):")
        for i, name in enumerate(names):
            test = f"if which == {i}: " if i < count - 1 else ""
            lines.append(f"  {test}return self.{name}.{method}({arguments})")
    namespace: dict[str, Any] = {"__name__": __name__}
    exec("\n".join(lines), namespace)
    return attrs.frozen(namespace["Switch"], eq=False)
