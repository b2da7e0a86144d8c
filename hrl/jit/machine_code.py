"""Runs what the compiler once made, without importing numba, which takes longer than most runs.

Only the tested version of numba makes such code: see `compiler/internals.py`.
"""

import builtins
import ctypes
import functools
import importlib.machinery
import importlib.util
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding

from hrl.jit.fingerprint import digest

_WRAPPER = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
_engines: list[Any] = []


class MachineCode(NamedTuple):
    """An object file.

    Attributes:
        wrapper: the symbol of its function for Python.
        environments: those of pointers that it requires to be set, and never follows.
        needs: the symbols that it does not define.
        places: where users' code stood, which its error messages quote.
    """

    contents: bytes
    wrapper: str
    environments: list[str]
    needs: list[str]
    places: list[tuple[str, int]]

    def as_bytes(self) -> bytes:
        return json.dumps(self[1:]).encode() + b"\n" + self.contents

    @classmethod
    def from_bytes(cls, stored: bytes) -> MachineCode:
        header, _, contents = stored.partition(b"\n")
        wrapper, environments, needs, places = json.loads(header)
        return cls(contents, wrapper, environments, needs, list(map(tuple, places)))

    def loaded(self) -> Callable[[int], Any] | None:
        """None if this process lacks something that it needs."""
        machine = binding.Target.from_default_triple().create_target_machine()
        engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
        for name in _helpers().keys() & self.needs:
            binding.add_symbol(name, _helpers()[name])
        if not all(map(binding.address_of_symbol, self.needs)):
            return None
        _engines.append(engine)
        engine.add_object_file(binding.ObjectFileRef.from_data(self.contents))
        engine.finalize_object()
        for name in self.environments:
            ctypes.c_void_p.from_address(engine.get_global_value_address(name)).value = id(None)
        wrapper = _WRAPPER(engine.get_function_address(self.wrapper))
        return functools.partial(_call, wrapper)


def _call(wrapper: Any, address: int) -> Any:
    return wrapper(None, (address,), None)


@functools.cache
def _numba_folder() -> Path:
    spec: Any = importlib.util.find_spec("numba")
    return Path(spec.origin).parent


@functools.cache
def compiler_digest() -> str:
    """Of all that shapes machine code but its source. Nodes with other CPUs may share a cache."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    files = [*sorted(Path(__file__).parent.rglob("*.py")), _numba_folder() / "_version.py"]
    machine = binding.get_process_triple(), binding.get_host_cpu_name(), _cpu_features()
    versions = sys.version, np.__version__, binding.llvm_version_info
    settings = {
        name: value
        for name, value in sorted(os.environ.items())
        if "NUMBA" in name and name not in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")
    }
    return digest([file.read_bytes() for file in files], machine, versions, settings)


def _cpu_features() -> str:
    try:
        return binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on every platform.
        return ""


@functools.cache
def _helpers() -> dict[str, int]:
    """The addresses that numba would give to LLVM."""
    general = _extension("numba._helperlib").c_helpers
    memory = _extension("numba.core.runtime._nrt_python")
    if "numba" not in sys.modules:
        memory.memsys_use_cpython_allocator()
    errors = (x for x in vars(builtins).values() if isinstance(x, type))
    return {
        **general,
        **{f"numba_{name}": address for name, address in general.items()},
        **{"NRT_" * (name[0] != "_") + name: address for name, address in memory.c_helpers.items()},
        **{f"PyExc_{x.__name__}": id(x) for x in errors if issubclass(x, BaseException)},
    }


def _extension(name: str) -> Any:
    """One of numba's modules in C, without its package."""
    if name in sys.modules:
        return sys.modules[name]
    folder = _numba_folder().joinpath(*name.split(".")[1:-1])
    spec: Any = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
    module = importlib.util.module_from_spec(spec)
    sys.modules.pop(name, None)  # So that numba's own import makes it an attribute of its package.
    return module
