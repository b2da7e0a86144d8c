"""All that rests on numba's private API. It only saves time, so other versions do without it.

Functions that only other compiled code calls are kept as unoptimised LLVM until they are needed.
numba would optimise each function with all its callees, and make machine code of it, at every
level of a call. Only the entry point is ever run, so doing that just once is several times faster.
"""

import collections
import contextlib
import os
import re
from collections.abc import Iterable
from typing import Any

import numba
from llvmlite import binding
from numba.core import codegen, environment, imputils
from numba.core.typing import templates

from hrl.jit import origins
from hrl.jit.machine_code import MachineCode

IS_TESTED = numba.version_info.short == (0, 68) and os.environ.get("HRL_STOCK_NUMBA") != "1"
_environments: dict[str, Any] = {}


def defer_machine_code(state: Any) -> None:
    """Make a pipeline stop at a fragment."""
    if IS_TESTED:
        state.library = _Fragment(state.targetctx.codegen(), "fragment")


def fall_back_on_numbas_cache(dispatcher: Any) -> None:
    if not IS_TESTED:
        with contextlib.suppress(RuntimeError):  # No folder can be written.
            dispatcher.enable_caching()


def machine_code(result: Any) -> MachineCode | None:
    """That of an entry point, unless it holds an address or reads an object of this process."""
    if not IS_TESTED or result.library.has_dynamic_globals:
        return None
    module = result.library._final_module
    mentions = collections.Counter(re.findall(r'@"?(_ZN08NumbaEnv[^\s",)]+)', str(module)))
    used = [name for name, count in mentions.items() if count > 1]
    if any(getattr(environment.lookup_environment(name), "consts", True) for name in used):
        return None
    symbols = [*module.functions, *module.global_variables]
    needs = [x.name for x in symbols if x.is_declaration and not x.name.startswith("llvm.")]
    wrapper = result.fndesc.llvm_cpython_wrapper_name
    return MachineCode(result.library._get_compiled_object(), wrapper, used, needs, [])


def is_extended() -> bool:
    """Whether another package may have taught numba something that it has used.

    No fingerprint sees that.
    """
    typing, lowering = templates.builtin_registry, imputils.builtin_registry
    used = (x for x in typing.functions + typing.attributes if getattr(x, "_impl_cache", True))
    code = [getattr(template, "_overload_func", template) for template in used]
    code += [row[0] for row in lowering.functions + lowering.getattrs + lowering.casts]
    return any(map(origins.is_users, code))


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

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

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
