"""Compiled code that takes the GIL and calls Python."""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from hrl.jit import interrupts


def emit_poll(context: Any, builder: Any) -> None:
    api = context.get_python_api(builder)
    gil = api.gil_ensure()
    module = api.import_module(context.insert_const_string(builder.module, interrupts.__name__))
    result = cgutils.alloca_once_value(builder, api.get_null_object())
    with cgutils.if_likely(builder, cgutils.is_not_null(builder, module)):
        builder.store(api.call_method(module, "poll"), result)
    api.decref(module)
    api.decref(builder.load(result))
    api.gil_release(gil)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(result))):
        context.call_conv.return_exc(builder)


@intrinsic
def listen(typing_context: Any, turns: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        last = values[0].type(interrupts.TURNS - 1)
        with cgutils.if_unlikely(
            builder, builder.icmp_signed("==", builder.and_(values[0], last), last)
        ):
            emit_poll(context, builder)
        return context.get_dummy_value()

    return types.none(types.int64), generate


@intrinsic
def call(typing_context: Any, address: Any, argument: Any) -> Any:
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
