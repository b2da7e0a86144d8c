"""What a piece of code does, apart from its comments, its docstrings and its place in a file."""

import ast
import bisect
import contextlib
import dis
import functools
import hashlib
import importlib.util
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

_HRL = Path(__file__).parent.parent
_NOT_LEARNING = ("cli", "report", "testing", "draw", "results", "files", "conf")
"""The parts of hrl that only show results, or whose work is all in the world that they build."""
_IMPORTERS = ("import_module", "__import__")
_IDLE = ("NOP", "NOT_TAKEN", "EXTENDED_ARG")
_NOTES = ("__doc__", "__firstlineno__")


def text_digest(text: str | bytes) -> str:
    contents = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return hashlib.sha256(contents).hexdigest()[:16]


class Reading(NamedTuple):
    """Of a function's code, and the code nested in it.

    Attributes:
        names: the globals that it reads, each with the attributes that it then takes.
        imports: each as the name of a module, with a leading dot for each level up.
        words: every name and text that it mentions.
    """

    digest: str
    names: list[tuple[str, ...]]
    imports: list[str]
    words: set[str]


@functools.lru_cache(maxsize=4096)
def read(code: CodeType) -> Reading:
    steps = _instructions(code)
    nested = [read(step.argval) for step in steps if isinstance(step.argval, CodeType)]
    texts = (s.argval for s in steps if s.opname == "LOAD_CONST" and isinstance(s.argval, str))
    return Reading(
        text_digest(repr(_spelled(code, steps))),
        [*_dotted_names(steps), *(name for inner in nested for name in inner.names)],
        [*_imports(steps), *(name for inner in nested for name in inner.imports)],
        {*code.co_names, *texts}.union(*(inner.words for inner in nested)),
    )


def _instructions(code: CodeType) -> list[dis.Instruction]:
    steps: list[dis.Instruction] = []
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME" and step.argval in _NOTES:
            steps.pop()
        elif step.opname not in _IDLE:
            steps += _unfused(step)
    return steps


def _unfused(step: dis.Instruction) -> list[dis.Instruction]:
    """Python joins two instructions on local variables, but only if they stand on one line."""
    name = step.opname.replace("_BORROW", "")
    if not (pair := re.fullmatch("([A-Z]+_FAST)_([A-Z]+_FAST)", name)):
        return [step._replace(opname=name)]
    halves = zip(pair.groups(), step.argval, strict=True)
    return [step._replace(opname=half, argval=variable) for half, variable in halves]


def _spelled(code: CodeType, steps: list[dis.Instruction]) -> Any:
    offsets = [step.offset for step in steps]

    def place(offset: int) -> int:
        return bisect.bisect_left(offsets, offset)

    def argument(step: dis.Instruction) -> Any:
        if step.opcode in dis.hasjrel:
            return place(step.argval)
        if isinstance(step.argval, CodeType):
            return read(step.argval).digest
        return sorted(map(repr, step.argval)) if isinstance(step.argval, frozenset) else step.argval

    handlers = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    return (
        [(step.opname, argument(step)) for step in steps],
        [(place(each.start), place(each.end), place(each.target)) for each in handlers],
        (code.co_varnames, code.co_freevars, code.co_argcount, code.co_kwonlyargcount),
    )


def _dotted_names(steps: list[dis.Instruction]) -> Iterator[tuple[str, ...]]:
    for i, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            end = i + 1
            while steps[end].opname == "LOAD_ATTR":
                end += 1
            yield tuple(each.argval for each in steps[i:end])


def _imports(steps: list[dis.Instruction]) -> Iterator[str]:
    steps = [step for step in steps if step.opname != "PUSH_NULL"]
    for i, step in enumerate(steps):
        if step.opname == "LOAD_CONST" and i and steps[i - 1].argval in _IMPORTERS:
            yield from [step.argval] if isinstance(step.argval, str) else []
        elif step.opname == "IMPORT_NAME":
            module, names = "." * steps[i - 2].argval + step.argval, steps[i - 1].argval or ()
            yield module
            yield from (f"{module}{'.' * bool(step.argval)}{name}" for name in names)


def is_installed(path: str | Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


@functools.cache
def release_of(package: str) -> str | None:
    """A digest of the source of a package that is installed, and None for a user's own."""
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    places = list(getattr(sys.modules.get(package), "__path__", ())) or [file]
    if not is_installed(places[0]):
        return None
    files = [f for place in places for f in sorted(Path(place).rglob("*.py"))] or [Path(file)]
    version = getattr(sys.modules[package], "__version__", "")
    return text_digest(repr([version, [text_digest(f.read_bytes()) for f in files if f.is_file()]]))


@functools.cache
def own_digest(modules: frozenset[str]) -> str:
    """Of these modules of hrl and all that they import, as far as those bear on learning."""
    known, reached = _own_modules(), sorted(modules & _own_modules().keys())
    for name in reached:
        reached += [n for n in dict.fromkeys(known[name][1]) if n in known and n not in reached]
    return text_digest(repr(sorted(known[name][0] for name in reached)))


@functools.cache
def _own_modules() -> dict[str, Any]:
    """Each one's digest and imports. Parsing them takes a second, so these are kept on disk."""
    files = (file.relative_to(_HRL.parent) for file in sorted(_HRL.rglob("*.py")))
    texts = {
        ".".join(file.with_suffix("").parts).removesuffix(".__init__"): text
        for file in files
        if Path(file.parts[1]).stem not in _NOT_LEARNING
        for text in [(_HRL.parent / file).read_bytes()]
    }
    key = text_digest(b"\0".join(texts.values()) + repr([*texts, sys.version]).encode())
    cache = Path(importlib.util.cache_from_source(__file__)).with_suffix(".json")
    with contextlib.suppress(OSError, ValueError, KeyError):
        return json.loads(cache.read_bytes())[key]
    modules = {name: _parsed(name, text) for name, text in texts.items()}
    with contextlib.suppress(OSError):
        cache.parent.mkdir(exist_ok=True)
        (temporary := cache.with_suffix(f".{os.getpid()}")).write_text(json.dumps({key: modules}))
        temporary.replace(cache)
    return modules


def _parsed(module: str, text: bytes) -> tuple[str, list[str]]:
    tree, imports = ast.parse(text), list[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            # `from hrl import jit` depends on hrl.jit, and not on all that hrl exports.
            imports += [f"{node.module}.{alias.name}" for alias in node.names]
            imports += [node.module] if node.module and node.module != "hrl" else []
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = list(_without_docstrings(node.body))
    return text_digest(module + ast.dump(tree)), imports


def _without_docstrings(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    return (s for s in body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant)))
