"""Finding the row for a function, a method, an operator, a subscript or an attribute."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from jaxlint.analysis.avals.applying import apply
from jaxlint.analysis.avals.aval import Aval, make_aval
from jaxlint.analysis.avals.dims import Size, add_dims, floor_divide_dims, multiply_dims, subtract_dims
from jaxlint.analysis.avals.faults import Hazard, Mismatch
from jaxlint.analysis.avals.operands import (
    UNKNOWN,
    Operand,
    Result,
    as_array,
    as_dim,
    is_scalar,
    is_sequence,
)
from jaxlint.analysis.avals.rows import JNP, METHOD, ROWS, Row

# Operators have the names of Python's `operator` module.
BINARY_OPERATORS = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "true_divide", "matmul": "matmul",
    "floordiv": "floor_divide", "mod": "mod", "pow": "power", "divmod": "divmod",
    "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor",
    "lshift": "left_shift", "rshift": "right_shift",
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal",
    "gt": "greater", "ge": "greater_equal",
}  # fmt: skip
UNARY_OPERATORS = {"neg": "negative", "pos": "positive", "invert": "invert", "abs": "abs"}
ATTRIBUTES = {
    "T": "transpose", "mT": "matrix_transpose", "real": "real", "imag": "imag",
    "shape": "shape", "ndim": "ndim", "size": "size",
}  # fmt: skip
# These methods take the arguments of the function of the same name.
SHARED_METHODS = frozenset(
    [
        "all",
        "any",
        "argmax",
        "argmin",
        "argpartition",
        "argsort",
        "astype",
        "clip",
        "conj",
        "conjugate",
        "copy",
        "cumprod",
        "cumsum",
        "diagonal",
        "dot",
        "max",
        "mean",
        "min",
        "nonzero",
        "prod",
        "ptp",
        "ravel",
        "repeat",
        "round",
        "searchsorted",
        "sort",
        "squeeze",
        "std",
        "sum",
        "swapaxes",
        "take",
        "trace",
        "var",
    ]
)
_SIZE_ARITHMETIC = {
    "add": add_dims,
    "sub": subtract_dims,
    "mul": multiply_dims,
    "floordiv": floor_divide_dims,
}


@cache
def all_rows() -> Mapping[str, Row]:
    """The table, which is loaded on first use to keep start-up short."""
    import jaxlint.analysis.avals.table  # noqa: F401

    return ROWS


def row_for(dotted_name: str) -> Row | None:
    """The row of a function under its public name, such as `jax.numpy.sum`."""
    return all_rows().get(dotted_name)


def method_row(name: str) -> Row | None:
    """The row of an array's method. The array is its first argument."""
    return row_for(f"{JNP if name in SHARED_METHODS else METHOD}.{name}")


def _call(name: str, *args: Operand, hazards: list[Hazard] | None = None) -> Result | Mismatch:
    row = row_for(name)
    return row and apply(row, args, None, hazards)


def binary(
    name: str, left: Operand, right: Operand, hazards: list[Hazard] | None = None
) -> Result | Mismatch:
    """`left <operator> right`, where one is an array or a `Size`."""
    name = name.rstrip("_")
    if not isinstance(left, Aval) and not isinstance(right, Aval):
        if name in _SIZE_ARITHMETIC and (isinstance(left, Size) or isinstance(right, Size)):
            return _SIZE_ARITHMETIC[name](as_dim(left), as_dim(right))
        return None
    for operand in (left, right):
        # An array that is tested for equality with another kind of object gives a plain bool.
        may_be_array = operand is UNKNOWN and name not in ("eq", "ne")
        if not (may_be_array or isinstance(operand, Aval) or is_scalar(operand)):
            return None
    return _call(f"{JNP}.{BINARY_OPERATORS.get(name)}", left, right, hazards=hazards)


def unary(name: str, operand: Operand) -> Result | Mismatch:
    if isinstance(operand, Size) and name == "neg":
        return multiply_dims(operand, -1)
    return _call(f"{JNP}.{UNARY_OPERATORS.get(name)}", operand) if isinstance(operand, Aval) else None


def index(aval: Aval, subscript: Operand, hazards: list[Hazard] | None = None) -> Result | Mismatch:
    """`aval[subscript]`. Culprits are numbered in that order."""
    return _call(f"{METHOD}.__getitem__", aval, subscript, hazards=hazards)


def update(
    aval: Aval, subscript: Operand, value: Operand, method: str = "set", hazards: list[Hazard] | None = None
) -> Result | Mismatch:
    """`aval.at[subscript].method(value)`. Culprits are numbered in that order, and `get` ignores `value`."""
    values = () if method == "get" else (value,)
    return _call(f"{METHOD}.at.{method}", aval, subscript, *values, hazards=hazards)


def attribute(aval: Aval, name: str) -> Result | Mismatch:
    if name == "dtype":
        dtype = as_array(aval).dtype
        return dtype and dtype._replace(weak=False)
    return _call(f"{JNP}.{ATTRIBUTES[name]}", aval) if name in ATTRIBUTES else None


def as_numpy(result: Result | Mismatch) -> Result | Mismatch:
    """What still holds of an operator's, a subscript's or a method's result if no operand is JAX's.

    NumPy has the same rules for shapes, but promotes in its own way.
    """
    if isinstance(result, Mismatch):
        return result if result.kind in ("broadcast", "contraction", "concatenate") else None
    if isinstance(result, Aval):
        return make_aval(result.shape, None)
    if is_sequence(result) and any(isinstance(item, Aval) for item in result):
        return None
    return result
