"""JAX's type promotion. Each rule is written for exact dtypes, and tried on all that an operand may have."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, reduce
from itertools import product
from typing import TypeAlias

from jaxlint.analysis.avals.dims import Verdict
from jaxlint.analysis.avals.dtypes import (
    BFLOAT16,
    BOOL,
    DEFAULT,
    FLOAT32,
    INT32,
    WEAK_FLOAT,
    DType,
    compare_dtypes,
    default_width,
    join_dtypes,
    resolve,
)

# A rule takes the x64 setting, then dtypes whose width and weakness are known.
ExactRule: TypeAlias = Callable[..., DType | None]
_LEVELS = {"bool": 0, "uint": 1, "int": 1, "float": 2, "complex": 3}
_WIDTHS = {"bool": (8,), "float": (16, 32, 64), "complex": (64, 128)}


def _bits(dtype: DType) -> int:
    assert isinstance(dtype.width, int)
    return dtype.width


def _possible(dtype: DType, x64: bool) -> set[DType]:
    found = [dtype]
    if dtype.width is None:
        found = [dtype._replace(width=width) for width in _WIDTHS.get(dtype.category, (8, 16, 32, 64))]
        found += [BFLOAT16] if dtype.category == "float" else []
    weaknesses = (False, True) if dtype.weak is None else (dtype.weak,)
    return {resolve(one, x64)._replace(weak=weak) for one in found for weak in weaknesses}


def _outcome(rule: ExactRule, dtypes: Iterable[DType], x64: bool) -> DType | None:
    results = [rule(x64, *exact) for exact in product(*(_possible(dtype, x64) for dtype in dtypes))]
    return reduce(join_dtypes, [result and resolve(result, x64) for result in results])


@cache
def lifted(rule: ExactRule, *dtypes: DType | None) -> DType | None:
    """What a rule gives in every case that these dtypes leave open, with and without x64."""
    known = [dtype for dtype in dtypes if dtype is not None and dtype.category != "key"]
    if len(known) < len(dtypes):
        return None
    narrow, wide = _outcome(rule, known, False), _outcome(rule, known, True)
    result = join_dtypes(narrow, wide)
    if result and narrow and wide:
        if (narrow.width, wide.width) == tuple(default_width(result.category, on) for on in (False, True)):
            return result._replace(width=DEFAULT)
    return result


def _promote_strong(a: DType, b: DType) -> DType:
    """The promotion of two strong dtypes, of which `b` is of no lower level."""
    if a.category == b.category:
        if _bits(a) == _bits(b) and a.variant != b.variant:
            return FLOAT32
        return max(a, b, key=_bits)._replace(weak=False)
    if a.is_integer and b.is_integer:
        unsigned, signed = (a, b) if a.category == "uint" else (b, a)
        return WEAK_FLOAT if _bits(unsigned) == 64 else DType("int", max(2 * _bits(unsigned), _bits(signed)))
    if a.category == "float":
        return DType("complex", max(2 * _bits(a), _bits(b)))
    return b._replace(weak=False)


def _as_promoted(dtype: DType) -> DType:
    """A comparison may give a weak bool, but promotion takes it for a strong one."""
    return BOOL if dtype.category == "bool" else dtype


def _promote_pair(x64: bool, a: DType, b: DType) -> DType:
    a, b = _as_promoted(a), _as_promoted(b)
    low, high = (a, b) if _LEVELS[a.category] <= _LEVELS[b.category] else (b, a)
    if a.weak == b.weak:
        result = _promote_strong(low, high)
        return result._replace(weak=True) if a.weak else result
    weak, strong = (a, b) if a.weak else (b, a)
    if _LEVELS[weak.category] <= _LEVELS[strong.category]:
        return strong
    if strong.category == "float":
        return DType("complex", max(64, 2 * _bits(strong)))
    return DType("int" if weak.is_integer else weak.category, weak=True)


def promote(*dtypes: DType | None) -> DType | None:
    """The dtype of `a + b + ...`."""
    # Weak dtypes go last: each then meets the strongest dtype that there is.
    ordered = sorted(dtypes, key=lambda dtype: dtype is None or dtype.weak is not False)
    return reduce(lambda a, b: lifted(_promote_pair, a, b), ordered) if ordered else None


def to_inexact(x64: bool, dtype: DType) -> DType:
    return dtype if dtype.is_inexact else DType("float", max(32, _bits(dtype)), _as_promoted(dtype).weak)


def to_numeric(x64: bool, dtype: DType) -> DType:
    return INT32 if dtype.category == "bool" else dtype


def to_real(x64: bool, dtype: DType) -> DType:
    return DType("float", _bits(dtype) // 2, dtype.weak) if dtype.category == "complex" else dtype


def to_accumulator(x64: bool, dtype: DType) -> DType:
    """The dtype of a sum, in which integers are widened."""
    if dtype.is_inexact:
        return dtype._replace(weak=False)
    return DType("uint" if dtype.category == "uint" else "int")


def to_strong(x64: bool, dtype: DType) -> DType:
    return dtype._replace(weak=False)


def to_maybe_weak(x64: bool, dtype: DType) -> DType:
    """For functions that keep weakness in some cases only."""
    return dtype._replace(weak=None) if dtype.weak else dtype


def carry_dtype_fits(initial: DType | None, returned: DType | None, x64: bool | None = None) -> Verdict:
    """Whether a loop accepts this dtype from its body. It promotes a weak initial value, never a result.

    After a promotion JAX traces the body again, on `promote(initial, returned)`. Its second result must
    then pass `compare_dtypes`.
    """
    as_given = compare_dtypes(initial, returned, x64)
    if initial is None or initial.weak is False or as_given is Verdict.SAME:
        return as_given
    promoted = compare_dtypes(promote(initial._replace(weak=True), returned), returned, x64)
    if promoted is Verdict.DIFFERENT and returned is not None and returned.weak is not False:
        return promoted if returned.category != initial.category else Verdict.UNKNOWN
    return promoted if initial.weak or promoted is as_given else Verdict.UNKNOWN
