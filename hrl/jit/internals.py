"""All that rests on numba's private API. It only saves time, so other versions do without it.

Functions that only other compiled code calls are kept as unoptimised LLVM until they are needed.
numba would optimise each function with all its callees, and make machine code of it, at every
level of a call. Only the entry point is ever run, so doing that just once is several times faster.
"""

import contextlib
import os
import re
from collections.abc import Iterable
from typing import Any

import numba
from llvmlite import binding
from numba.core import caching, codegen

IS_TESTED = numba.version_info.short == (0, 68) and os.environ.get("HRL_STOCK_NUMBA") != "1"
_environments: dict[str, Any] = {}


def defer_machine_code(state: Any) -> None:
    """Make a pipeline stop at a fragment."""
    if IS_TESTED:
        state.library = _Fragment(state.targetctx.codegen(), "fragment")


def keep_on_disk(dispatcher: Any) -> None:
    with contextlib.suppress(RuntimeError):  # No folder can be written.
        if IS_TESTED:
            dispatcher._cache = _ForgivingCache(dispatcher.py_func)
        else:
            dispatcher.enable_caching()


def fixed_signatures(jitted: Any) -> list[Any]:
    """Those that a function under `numba.njit` was given, and is held to."""
    return [] if getattr(jitted, "_can_compile", True) else jitted.nopython_signatures


class _ForgivingCache(caching.FunctionCache if IS_TESTED else object):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, result)


class _Deferring:
    """Stands for the code generator, and keeps environments until there is code to hold them."""

    def __init__(self, generator: Any) -> None:
        self._real = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def set_env(self, name: str, environment: Any) -> None:
        _environments[name] = environment


def attach_environments(library: Any) -> None:
    """Give the fragments in a newly compiled library what `print` and the like rely on."""
    for variable in library._final_module.global_variables if IS_TESTED else ():
        if variable.name in _environments:
            library.codegen.set_env(variable.name, _environments[variable.name])


class _Fragment(codegen.JITCodeLibrary if IS_TESTED else object):  # type: ignore[misc]
    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(_Deferring(generator), name)

    def finalize(self) -> None:
        # Helpers, such as those that raise exceptions, may stand in several fragments.
        _share(f for f in self._final_module.functions if not f.name.startswith("_ZN"))
        for function in self._final_module.functions:
            if (
                re.match(r"_ZN.*?_large_[0-9a-f]{20}B", function.name)
                and not function.is_declaration
            ):
                function.add_function_attribute("noinline")
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _get_module_for_linking(self) -> Any:
        """This function and all that it reaches, each linked once."""
        whole, seen, pending = self._final_module.clone(), {self}, list(self._linking_libraries)
        others = []
        for library in pending:
            if library not in seen:
                seen.add(library)
                self._reload_init.update(library._reload_init)
                if isinstance(library, _Fragment):
                    whole.link_in(library._final_module, preserve=True)
                    pending += library._linking_libraries
                else:
                    others.append(library)
        for library in others:
            whole.link_in(library._get_module_for_linking(), preserve=True)
        _share(whole.functions)
        return whole


def _share(functions: Iterable[Any]) -> None:
    for function in functions:
        if not function.is_declaration and function.linkage == binding.Linkage.external:
            function.linkage = "linkonce_odr"
