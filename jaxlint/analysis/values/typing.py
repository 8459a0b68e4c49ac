"""What a `Data` value may know of its type, and the symbols that stand for sizes in it."""

from __future__ import annotations

from collections.abc import Callable

from jaxlint.analysis import avals
from jaxlint.analysis.avals import SOME_AXES, Aval, DType, Number, Size, Symbol

# An array's aval; or, on the host, a size, a kind of number, or the dtype that the value itself is.
Typing = Aval | Size | Number | DType
INTEGER, REAL = Number("int"), Number("float")


def has_symbols(typing: Typing) -> bool:
    if type(typing) is not Aval:
        return type(typing) is Size
    shape = typing.shape
    if shape is None:
        return False
    return Size in map(type, shape.dims) or (shape.batch is not None and shape.batch is not SOME_AXES)


def renamed(typing: Typing, rename: Callable[[Symbol], Symbol | None]) -> Typing:
    if isinstance(typing, Size):
        symbol = rename(typing.symbol)
        return typing._replace(symbol=symbol) if symbol else INTEGER
    return avals.rename_symbols(typing, rename) if isinstance(typing, Aval) else typing


def join_typings(first: Typing | None, second: Typing | None) -> Typing | None:
    if first is None or second is None or first is second:
        return first and second
    if isinstance(first, Aval) and isinstance(second, Aval):
        return avals.join(first, second)
    if type(first) is type(second) and first == second:
        return first
    return INTEGER if all(isinstance(one, Size) or one == INTEGER for one in (first, second)) else None
