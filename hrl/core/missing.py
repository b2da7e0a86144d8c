"""Stands in a kept agent for a part that results do not hold."""

from typing import Any, NoReturn

import attrs

from hrl import jit
from hrl.core.fields import fields


class NotKept(AttributeError):
    pass


class Missing:
    """Any use of it says what it was, and why it is not here. `digest` is of what it held."""

    compiles = False
    is_stored = False

    def __init__(self, why: str, digest: str | None = None) -> None:
        self.why, self.digest = why, digest

    def __repr__(self) -> str:
        return f"Missing({self.why!r})"

    def __getattr__(self, name: str) -> NoReturn:
        raise NotKept(vars(self).get("why", name))

    def __call__(self, *arguments: Any) -> NoReturn:
        raise NotKept(self.why)


def missing_in(value: Any) -> Missing | None:
    """The first such part of a setting or an option."""

    def below(part: Any) -> Any:
        if attrs.has(type(part)):
            return fields(part).values()
        if isinstance(part, list | dict):
            return part.values() if isinstance(part, dict) else part
        return [*jit.children(part), *jit.captured_by(part)]

    return next((part for part in jit.parts_of(value, below) if isinstance(part, Missing)), None)
