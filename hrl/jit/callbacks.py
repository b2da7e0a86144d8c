"""Calls from compiled code back into the interpreter."""

import ctypes
from collections.abc import Callable
from typing import Any, ClassVar

import attrs
from numba.core import cgutils, types
from numba.extending import intrinsic

from hrl.jit.natives import native
from hrl.jit.state import SCRATCH


@attrs.frozen(eq=False)
class Callback:
    """A Python function from an int to a float, which `call` runs with the GIL.

    Whatever it raises, Ctrl-C included, passes up through the compiled code. Copies of an object
    that holds a callback share the one function.
    """

    function: Callable[[int], float] = attrs.field(metadata={"compiles": False})
    address: int = attrs.field(
        default=attrs.Factory(lambda self: id(self.function), True), metadata=SCRATCH
    )
    is_stored: ClassVar[bool] = False

    def call(self, argument: int) -> float:
        return _call_at(self.address, argument)


@intrinsic
def _call_python(typing_context: Any, address: Any, argument: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        api = context.get_python_api(builder)
        gil, number = api.gil_ensure(), api.long_from_longlong(values[1])
        result = api.call_function_objargs(builder.inttoptr(values[0], api.pyobj), [number])
        api.decref(number)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            api.gil_release(gil)
            context.call_conv.return_exc(builder)
        answer = api.float_as_double(result)
        api.decref(result)
        api.gil_release(gil)
        return answer

    return types.float64(types.int64, types.int64), generate


@native(lambda address, argument: lambda address, argument: _call_python(address, argument))
def _call_at(address: int, argument: int) -> float:
    return ctypes.cast(address, ctypes.py_object).value(int(argument))
