"""Teaches numba the fields, methods and properties of attrs objects.

In compiled code an object is a pointer to a struct on the stack. Once the methods are inlined,
LLVM keeps the fields in registers, so assigning to a field costs what a local variable does.
"""

from types import FunctionType
from typing import Any

from llvmlite import ir
from numba.core import errors, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from hrl.jit import arrays
from hrl.jit.fingerprint import digest, fingerprint, is_builtin, members, serial
from hrl.jit.functions import dispatcher


class ObjectType(types.Type):
    cls: type

    def __init__(self, cls: type, fields: dict[str, Any]) -> None:
        self.fields = fields
        described = [(name, _spelled(kind)) for name, kind in fields.items()]
        super().__init__(f"{cls.__name__}#{digest(fingerprint(cls), described)}")

    def struct(self, context: Any) -> Any:
        return ir.LiteralStructType([context.get_value_type(k) for k in self.fields.values()])

    def pointer_to(self, name: str, context: Any, builder: Any, this: Any) -> Any:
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

    def __init__(self, this: Any, function: FunctionType) -> None:
        self.this, self.function = this, dispatcher(function)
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
        member = members(this.cls).get(name)
        if isinstance(member, FunctionType):
            return Method(this, member)
        if isinstance(member, property):
            return _getter(this, member).get_call_type(self.context, (), {}).return_type
        if isinstance(member, int | float | tuple):
            return self.context.resolve_value_type(member)
        raise errors.TypingError(
            f"{this.cls.__name__} has no attribute '{name}' that compiled code can use: a field"
            " must hold a number, an array, a function, an attrs object or a tuple of those"
        )


def _getter(this: ObjectType, member: Any) -> Method:
    return Method(this, member.fget)


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: Any, this: ObjectType, value: Any, name: str) -> Any:
    if name in this.fields:
        kind = this.fields[name]
        field = builder.load(this.pointer_to(name, context, builder, value))
        is_array = isinstance(kind, arrays.Borrowed)
        return arrays.unowned(context, builder, kind, field) if is_array else field
    member = members(this.cls)[name]
    if isinstance(member, FunctionType):
        return value
    if isinstance(member, property):
        getter = _getter(this, member)
        signature = getter.get_call_type(context.typing_context, (), {})
        return context.get_function(getter, signature)(builder, [value])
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
    builder.store(arguments[1], this.pointer_to(name, context, builder, arguments[0]))


def is_frozen(cls: type) -> bool:
    return cls.__setattr__.__name__ == "_frozen_setattrs"


def is_value(kind: Any) -> bool:
    """Whether this is a number or a tuple of numbers, at any depth."""
    if isinstance(kind, types.BaseTuple):
        return all(map(is_value, kind))
    return isinstance(kind, types.Number | types.Boolean)
