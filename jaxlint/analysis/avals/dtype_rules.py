"""The dtype rules that rows share, and the silent hazards of converting a value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from jaxlint.analysis.avals.call import Call, DTypeRule
from jaxlint.analysis.avals.dims import Verdict
from jaxlint.analysis.avals.display import show_dtype
from jaxlint.analysis.avals.dtypes import BOOL, WEAK_FLOAT, WEAK_INT, DType, compare_dtypes, join_dtypes
from jaxlint.analysis.avals.faults import Blamed, Refused
from jaxlint.analysis.avals.operands import Operand, as_array, as_dtype, is_some_number
from jaxlint.analysis.avals.promotion import ExactRule, lifted, promote

# The least magnitudes that round to infinity.
_FLOAT_LIMITS = {(16, ""): 65520.0, (16, "bfloat"): 3.4e38, (32, ""): 3.41e38}


def promote_operands(operands: Sequence[Operand]) -> DType | None:
    dtypes = [as_array(operand).dtype for operand in operands if not is_some_number(operand)]
    if len(dtypes) < len(operands):
        return join_dtypes(promote(*dtypes, WEAK_INT), promote(*dtypes, WEAK_FLOAT))
    return promote(*dtypes)


def converted(dtype: DType | None, *steps: ExactRule) -> DType | None:
    return reduce(lambda result, step: lifted(step, result), steps, dtype)


def promoted(names: str, *steps: ExactRule) -> DTypeRule:
    """The common dtype of the operands that are not `None`, after each of `steps`."""
    parameters = names.split()

    def rule(call: Call) -> DType | None:
        given = [name for name in parameters if call[name] is not None]
        dtype = converted(promote_operands([call[name] for name in given]), *steps)
        for name in given:
            warn_of_overflow(call, name, dtype)
        return dtype

    return rule


def kept(name: str) -> DTypeRule:
    return lambda call: call.dtype(name)


def always(dtype: DType | None) -> DTypeRule:
    return lambda call: dtype


def mask(call: Call) -> DType:
    """Booleans. Those that are computed from weak values may be weak themselves."""
    dtypes = [call.dtype(name) for name in call.operands]
    return BOOL if all(dtype and dtype.weak is False for dtype in dtypes) else BOOL._replace(weak=None)


def chosen(otherwise: DTypeRule, parameter: str = "dtype") -> DTypeRule:
    """The dtype that the call asks for, if it does."""
    return lambda call: otherwise(call) if call[parameter] is None else as_dtype(call[parameter])


def require_category(call: Call, name: Blamed, allowed: str, remedy: str) -> None:
    dtype = call.dtype(name)
    if dtype is not None and dtype.category not in allowed.split():
        raise Refused("dtype", f"This operation does not take {show_dtype(dtype)}.", remedy, name)


def matching(first: str, second: str) -> DTypeRule:
    """The operands of `jax.lax` are not promoted. Only weak ones may adapt."""

    def rule(call: Call) -> DType | None:
        a, b = call.dtype(first), call.dtype(second)
        if a is None or b is None:
            return None
        verdict = compare_dtypes(a, b)
        if verdict is Verdict.DIFFERENT and a.weak is False and b.weak is False:
            message = f"Dtypes {show_dtype(a)} and {show_dtype(b)} must be equal."
            raise Refused("dtype", message, "Convert one with `.astype`.", first, second)
        if a.category != b.category:
            return None
        return join_dtypes(a, b) if a.category == "bool" else promote(a, b)

    return rule


def warn_of_overflow(call: Call, name: Blamed, dtype: DType | None) -> None:
    """Warn if a constant is outside the range of the dtype that it is converted to."""
    value = call[name]
    if dtype is None or not isinstance(dtype.width, int) or not isinstance(value, int | float):
        return
    if dtype.is_integer:
        low = 0 if dtype.category == "uint" else -(2 ** (dtype.width - 1))
        # -1 is the usual way to write the largest unsigned value.
        overflows = isinstance(value, int) and value != -1 and not low <= value < low + 2**dtype.width
    else:
        limit = _FLOAT_LIMITS.get((dtype.width, dtype.variant), math.inf)
        overflows = dtype.category == "float" and limit <= abs(value) < math.inf
    if overflows and abs(value) < 1e300:
        message = f"The constant {value} does not fit in {show_dtype(dtype)}."
        call.warn("overflow", message, "Use a wider dtype, or a limit from `jnp.iinfo` or `jnp.finfo`.", name)


def warn_of_conversion(call: Call, name: str, target: str, dtype: DType | None) -> None:
    """Warn if a value loses something when it is written into an array of this dtype."""
    warn_of_overflow(call, name, dtype)
    value, source = call[name], call.dtype(name)
    is_whole = isinstance(value, float) and value.is_integer()
    if dtype and dtype.is_integer and source and source.category == "float" and not is_whole:
        message = f"A float is written into an array of {show_dtype(dtype)}, which drops its fraction."
        call.warn("float-into-integer", message, "Make the array with a floating dtype.", name, target)
