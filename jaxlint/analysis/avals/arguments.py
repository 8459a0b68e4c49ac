"""Python values that can be no shape or no dtype, whichever operation they are given to."""

from __future__ import annotations

from collections.abc import Mapping

from jaxlint.analysis.avals.dims import Size
from jaxlint.analysis.avals.dtypes import DType
from jaxlint.analysis.avals.faults import Refused
from jaxlint.analysis.avals.operands import Operand, is_scalar, is_sequence
from jaxlint.analysis.avals.rows import Row

# These take their `shape` as data.
_ANY_SHAPE = frozenset(["jax.numpy.unravel_index", "jax.lax.shape_as_value"])
# This takes a number for its dtype.
_ANY_DTYPE = frozenset(["jax.lax.full_like"])


def check_arguments(row: Row, operands: Mapping[str, Operand]) -> None:
    if _is_numbers(operands.get("dtype")) and row.name not in _ANY_DTYPE:
        remedy = "Check the order of the arguments. A shape is one argument, as in `jnp.zeros((2, 3))`."
        raise Refused("dtype", "Numbers are given where a dtype is needed.", remedy, "dtype")
    shape = operands.get("shape")
    if row.signature.rest == "shape" and is_sequence(shape) and len(shape) == 1:
        shape = shape[0]
    if shape is not None and row.name not in _ANY_SHAPE:
        for size in shape if is_sequence(shape) else [shape]:
            _check_size(size)


def _is_numbers(operand: Operand) -> bool:
    return all(map(is_scalar, operand)) if is_sequence(operand) else isinstance(operand, int | float | Size)


def _check_size(size: Operand) -> None:
    if size is None or isinstance(size, float):
        actual = repr(size)
    elif isinstance(size, DType) or is_sequence(size):
        actual = "a sequence" if is_sequence(size) else "a dtype"
    else:
        return
    remedy = "Give integers. To divide a size, use `//`."
    raise Refused("size", f"A size must be an integer, but this is {actual}.", remedy, "shape")
