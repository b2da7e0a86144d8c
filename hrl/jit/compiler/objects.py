"""Teaches numba the fields, methods and properties of attrs objects.

In compiled code an object is a pointer to a struct on the stack. Once the methods are inlined,
LLVM keeps the fields in registers, so assigning to a field costs what a local variable does.
"""

import operator
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba.core import errors, types
from numba.core.imputils import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
)
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from hrl.jit.compiler import arrays
from hrl.jit.compiler.functions import dispatcher
from hrl.jit.compiler.pipeline import caller_is_checked
from hrl.jit.fingerprint import digest, fingerprint
from hrl.jit.origins import (
    compiled_members,
    is_builtin,
    is_constant,
    is_frozen,
    serial,
    watches_assignment,
)


class ObjectType(types.Type):
    cls: type

    def __init__(self, cls: type, fields: dict[str, Any]) -> None:
        self.fields = fields
        described = [(name, _spelled(kind)) for name, kind in fields.items()]
        super().__init__(f"{cls.__name__}#{digest(fingerprint(cls), described)}")

    @property
    def is_number(self) -> bool:
        """Whether it stands for a float, which its method `now` gives."""
        return hasattr(self.cls, "__float__") and hasattr(self.cls, "now")

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self.is_number and other == types.float64 else None

    def unify(self, context: Any, other: Any) -> Any:
        is_real = isinstance(other, types.Float | types.Integer)
        return types.float64 if self.is_number and is_real else None

    def struct(self, context: Any) -> Any:
        """A flag takes a byte: LLVM keeps no single bit of a struct in a register."""
        return ir.LiteralStructType([context.get_data_type(k) for k in self.fields.values()])

    def load(self, name: str, context: Any, builder: Any, this: Any) -> Any:
        pointer = self._pointer_to(name, context, builder, this)
        return context.unpack_value(builder, self.fields[name], pointer)

    def store(self, name: str, context: Any, builder: Any, this: Any, value: Any) -> None:
        pointer = self._pointer_to(name, context, builder, this)
        context.pack_value(builder, self.fields[name], value, pointer)

    def _pointer_to(self, name: str, context: Any, builder: Any, this: Any) -> Any:
        position = [ir.IntType(32)(i) for i in (0, list(self.fields).index(name))]
        return builder.gep(builder.bitcast(this, self.struct(context).as_pointer()), position)


def _spelled(kind: Any) -> Any:
    """A type's name, with what tells apart users' named tuples of one name."""
    if not isinstance(kind, types.BaseTuple):
        return str(kind)
    cls = getattr(kind, "instance_class", None)
    identity = cls and (cls.__module__, cls._fields, is_builtin(cls) or serial(cls))
    return str(kind), identity, [_spelled(item) for item in kind]


def object_type(cls: type, fields: dict[str, Any]) -> ObjectType:
    kind = ObjectType(cls, fields)
    # numba keeps one instance per name, which may have been made for an earlier, equal class.
    kind.cls = cls
    return kind


class Method(types.Callable, types.Type):
    """A function bound to its first argument, whose value it shares."""

    def __init__(self, this: Any, function: Any, checked: bool = False) -> None:
        # A user's class can put anything in the fields that it inherits.
        checked = checked or not is_builtin(getattr(this, "cls", Method))
        self.this, self.function = this, dispatcher(function, checked)
        super().__init__(f"{this}.{self.function.__qualname__}")

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        arguments = [types.unliteral(a) for a in (self.this, *arguments)]
        unbound = types.Dispatcher(self.function).get_call_type(context, arguments, keywords)
        return unbound.as_method()

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_overload(signature.args)


class FunctionField(types.Dispatcher):
    """A function that an object holds, named by its fingerprint where numba uses its address."""

    def __init__(self, function: FunctionType) -> None:
        super().__init__(dispatcher(function))
        self.name = self.dispatcher.__qualname__


register_model(ObjectType)(models.OpaqueModel)
register_model(FunctionField)(models.OpaqueModel)
register_model(Method)(lambda manager, kind: manager.lookup(kind.this))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, this: ObjectType, name: str) -> Any:
        if name in this.fields:
            return this.fields[name]
        member = compiled_members(this.cls).get(name)
        if isinstance(member, FunctionType):
            return Method(this, member, caller_is_checked())
        if isinstance(member, property):
            return (
                Method(this, member.fget, caller_is_checked())
                .get_call_type(self.context, (), {})
                .return_type
            )
        if isinstance(member, int | float | tuple) and is_constant(member):
            return self.context.resolve_value_type(member)
        raise errors.TypingError(
            f"{this.cls.__name__} has no attribute '{name}' that compiled code can use: a field"
            " must hold a number, an array, a function, an attrs object or a tuple of those"
        )


def emit_call(context: Any, builder: Any, this: ObjectType, value: Any, function: Any) -> Any:
    """Emit a call of a method without arguments. Gives its result, and that result's type."""
    method = Method(this, function, caller_is_checked())
    signature = method.get_call_type(context.typing_context, (), {})
    return context.get_function(method, signature)(builder, [value]), signature.return_type


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: Any, this: ObjectType, value: Any, name: str) -> Any:
    if name in this.fields:
        kind = this.fields[name]
        field = this.load(name, context, builder, value)
        is_array = isinstance(kind, arrays.Borrowed)
        return arrays.unowned(context, builder, kind, field) if is_array else field
    member = compiled_members(this.cls)[name]
    if isinstance(member, FunctionType):
        return value
    if isinstance(member, property):
        return emit_call(context, builder, this, value, member.fget)[0]
    kind = context.typing_context.resolve_value_type(member)
    return context.get_constant_generic(builder, kind, member)


@lower_setattr_generic(ObjectType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    this, kind = signature.args
    if name not in this.fields or is_frozen(this.cls) or not is_value(kind):
        raise errors.TypingError(
            f"cannot assign to {this.cls.__name__}.{name}: only numbers and tuples of numbers, in"
            " a class that is not frozen, can be replaced (write into an array with [:] =)"
        )
    if watches_assignment(this.cls, name):
        raise errors.TypingError(
            f"cannot assign to {this.cls.__name__}.{name}: compiled code would skip its converter,"
            " validator or __setattr__. Declare it with on_setattr=attrs.setters.NO_OP"
        )
    this.store(name, context, builder, *arguments)


@lower_builtin(operator.is_, ObjectType, ObjectType)
def _is(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.icmp_unsigned("==", *arguments)


def is_value(kind: Any) -> bool:
    """Whether this is a number or a tuple of numbers, at any depth."""
    if isinstance(kind, types.BaseTuple):
        return all(map(is_value, kind))
    return isinstance(kind, types.Number | types.Boolean)
