"""The size of one axis: a number, a linear function of a symbol, or unknown."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple, TypeAlias


class Verdict(Enum):
    """The answer to a comparison. Only `DIFFERENT` may be reported."""

    SAME = "same"
    DIFFERENT = "different"
    UNKNOWN = "unknown"


def all_same(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a whole, given those on its parts."""
    found = set(verdicts)
    if Verdict.DIFFERENT in found:
        return Verdict.DIFFERENT
    return Verdict.UNKNOWN if Verdict.UNKNOWN in found else Verdict.SAME


class Symbol:
    """The size of an axis that is taken not to be empty, or a run of leading axes. Names may repeat."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"Symbol({self._name!r})"


class Size(NamedTuple):
    """`scale * symbol + offset`, where `scale` is not zero."""

    symbol: Symbol
    scale: int = 1
    offset: int = 0


Dim: TypeAlias = int | Size | None
Dims: TypeAlias = tuple[Dim, ...]


def _linear(symbol: Symbol, scale: int, offset: int) -> Dim:
    return Size(symbol, scale, offset) if scale else offset


def add_dims(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    if isinstance(a, int):
        return a + b if isinstance(b, int) else add_dims(b, a)
    if isinstance(b, int):
        return Size(a.symbol, a.scale, a.offset + b)
    return _linear(a.symbol, a.scale + b.scale, a.offset + b.offset) if a.symbol is b.symbol else None


def subtract_dims(a: Dim, b: Dim) -> Dim:
    return add_dims(a, multiply_dims(b, -1))


def multiply_dims(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    if isinstance(a, int):
        return a * b if isinstance(b, int) else multiply_dims(b, a)
    return _linear(a.symbol, a.scale * b, a.offset * b) if isinstance(b, int) else None


def floor_divide_dims(a: Dim, b: Dim) -> Dim:
    if a is None or b is None or b == 0:
        return None
    if isinstance(a, int):
        return a // b if isinstance(b, int) else None
    if isinstance(b, int):
        return Size(a.symbol, a.scale // b, a.offset // b) if a.scale % b == 0 else None
    quotient = a.scale // b.scale
    return quotient if multiply_dims(b, quotient) == a else None


def total(dims: Iterable[Dim]) -> Dim:
    result: Dim = 0
    for dim in dims:
        result = add_dims(result, dim)
    return result


def product(dims: Iterable[Dim]) -> Dim:
    result: Dim = 1
    for dim in dims:
        result = multiply_dims(result, dim)
    return result


def at_least(a: Dim, b: Dim) -> bool:
    """Whether `a >= b` is certain."""
    excess = subtract_dims(a, b)
    if isinstance(excess, Size):
        return excess.scale > 0 and excess.scale + excess.offset >= 0
    return excess is not None and excess >= 0


def smaller(a: Dim, b: Dim) -> Dim:
    return b if at_least(a, b) else a if at_least(b, a) else None


def not_negative(dim: Dim) -> Dim:
    """`max(dim, 0)`."""
    return dim if at_least(dim, 0) else 0 if at_least(0, dim) else None


def compare_dims(a: Dim, b: Dim) -> Verdict:
    excess = subtract_dims(a, b)
    if excess is None:
        return Verdict.UNKNOWN
    if isinstance(excess, int):
        return Verdict.DIFFERENT if excess else Verdict.SAME
    solution, remainder = divmod(-excess.offset, excess.scale)
    # Against a number a symbol may be zero, so that a test for emptiness stays undecided.
    least = 1 if isinstance(a, Size) and isinstance(b, Size) else 0
    return Verdict.DIFFERENT if remainder or solution < least else Verdict.UNKNOWN


def differ(a: Dim, b: Dim) -> bool:
    return compare_dims(a, b) is Verdict.DIFFERENT


def best_known(a: Dim, b: Dim) -> Dim:
    """The more telling of two descriptions of one size."""
    return b if a is None or isinstance(b, int) else a
