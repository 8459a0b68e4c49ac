"""Turning the interpreter's values into operands for the table of operations, and its results back."""

from __future__ import annotations

from jaxlint.analysis import avals
from jaxlint.analysis.avals import Aval, DType, Number, Repeated, Size
from jaxlint.analysis.machine.containers import items_of, new_list
from jaxlint.analysis.machine.heap import Heap
from jaxlint.analysis.values import facts
from jaxlint.analysis.values.base import NUMBER, Const, Data, External, List, Tuple, Value, present
from jaxlint.analysis.values.objects import Slice
from jaxlint.analysis.values.typing import INTEGER

_DTYPE_MODULES = ("jax.numpy", "numpy", "builtins")
_ARRAY_KINDS = ("array", "key", "numpy")
_SOME_NUMBER = Number()


def operand(value: Value, heap: Heap, depth: int = 3) -> object:
    if type(value) is Data:
        if value.aval is not None:
            return value.aval
        is_number = value.kind == "host" and value.fact in (facts.NUMBER, facts.COUNTER)
        return _SOME_NUMBER if is_number else avals.UNKNOWN
    if type(value) is Const:
        return value.value
    if isinstance(value, Tuple | List) and depth:
        sequence = items_of(value, heap)
        items = [operand(item, heap, depth - 1) for item in sequence.items]
        if sequence.rest is not None:
            # A shape of unknown length may be empty, which a list of arrays to join is not.
            item = operand(sequence.rest, heap, depth - 1)
            return Repeated(item) if not items and isinstance(item, Aval) else avals.UNKNOWN
        # A list that looks empty may have been filled out of sight.
        return tuple(items) if isinstance(value, Tuple) else items or avals.UNKNOWN
    if isinstance(value, External):
        module, _, name = value.name.rpartition(".")
        return (module in _DTYPE_MODULES and avals.dtype_named(name)) or avals.UNKNOWN
    if isinstance(value, Slice):
        return slice(*[operand(bound, heap, 0) for bound in value.parts])
    return avals.UNKNOWN


def host_value(result: object) -> Value | None:
    """A size, a shape or a dtype as a value; None for any other result."""
    if type(result) is int:
        return Const(result)
    if isinstance(result, Size | Number):
        return NUMBER.replace(aval=result)
    if isinstance(result, DType):
        return Data("host", aval=result)
    if type(result) is tuple:
        sizes = [host_value(size) for size in result]
        return None if None in sizes else Tuple(tuple(filter(None, sizes)))
    return None


def size_value(dim: avals.Dim) -> Value:
    return Const(dim) if isinstance(dim, int) else NUMBER.replace(aval=dim or INTEGER)


def with_type(value: Value, result: object, heap: Heap) -> Value:
    """What a model gave, with what the table knows of it."""
    if isinstance(result, Aval):
        if type(value) is Data and (value.kind in _ARRAY_KINDS or value.kind == "tree"):
            return value.replace(kind="array" if value.kind == "tree" else value.kind, aval=result)
    elif isinstance(value, Tuple | List) and isinstance(item := items_of(value, heap).rest, Data):
        if item.kind == "host":
            return host_value(result) or value
        if type(result) is tuple and isinstance(value, List) and len(result) <= 32:
            return new_list(Tuple(tuple([with_type(item, part, heap) for part in result])))
    elif value is NUMBER:
        return host_value(result) or value
    return value


def aval_of(value: Value | None) -> Aval | None:
    value = value and present(value)
    return value.aval if isinstance(value, Data) and isinstance(value.aval, Aval) else None


def dims_of(value: Value | None) -> tuple[avals.Dim, ...] | None:
    """The sizes of an array whose rank is known."""
    aval = aval_of(value)
    if aval is None or aval.shape is None or aval.shape.batch or aval.dtype == avals.ANY_KEY:
        return None
    return aval.shape.dims
