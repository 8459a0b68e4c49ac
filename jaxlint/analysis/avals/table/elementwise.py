"""Operations on each element, and the operators that stand for them."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import SCALAR, make_aval
from jaxlint.analysis.avals.broadcasting import broadcast, same, scalar
from jaxlint.analysis.avals.call import Call
from jaxlint.analysis.avals.dtype_rules import (
    converted,
    mask,
    promote_operands,
    promoted,
    require_category,
)
from jaxlint.analysis.avals.dtypes import BOOL, DType, join_dtypes
from jaxlint.analysis.avals.faults import Refused
from jaxlint.analysis.avals.operands import Result, is_scalar
from jaxlint.analysis.avals.promotion import to_inexact, to_maybe_weak, to_numeric, to_real
from jaxlint.analysis.avals.rows import JNP, array_op, op
from jaxlint.analysis.avals.table.selecting import nonzero

SPECIAL = "jax.scipy.special"
_FLOATING = promoted("x", to_inexact)
_BOTH = broadcast("x y")


def _difference(call: Call) -> DType | None:
    if all((dtype := call.dtype(name)) and dtype.category == "bool" for name in call.operands):
        raise Refused("dtype", "Booleans cannot be subtracted or negated.", "Use `~` or `^`.", "x", "y")
    return promoted("x y")(call)


def _comparison(call: Call) -> DType:
    common = promote_operands([call["x"], call["y"]])
    return BOOL if common and common.weak is False else BOOL._replace(weak=None)


def _bitwise(call: Call) -> DType | None:
    names = [name for name in ("x", "y") if call[name] is not None]
    for name in names:
        require_category(call, name, "bool int uint", "Put each comparison in parentheses, or use integers.")
    # No overflow is looked for: a bit pattern is often meant to wrap.
    return promote_operands([call[name] for name in names])


def _power(call: Call) -> DType | None:
    # A concrete integer exponent keeps the dtype of the base, and a traced one may not.
    base = converted(call.dtype("x"), to_numeric)
    if type(call["y"]) is int:
        return base
    dtype = converted(promote_operands([call["x"], call["y"]]), to_numeric)
    exponent = call.dtype("y")
    return dtype if exponent and exponent.is_inexact else join_dtypes(dtype, base)


def _quotient_and_remainder(call: Call) -> Result:
    return (make_aval(_BOTH(call), promoted("x y", to_numeric, to_maybe_weak)(call)),) * 2


def _where(call: Call) -> Result:
    if call["x"] is None and call["y"] is None:
        return nonzero(call, "condition")
    return make_aval(broadcast("condition x y")(call), promoted("x y")(call))


array_op(
    JNP,
    "exp exp2 expm1 log log1p sqrt cbrt sin cos tan sinh cosh tanh arcsin arccos arctan "
    "arcsinh arccosh arctanh asin acos atan asinh acosh atanh reciprocal fabs",
    "x",
    shape=same("x"),
    dtype=_FLOATING,
)
array_op(
    JNP,
    "log2 log10 deg2rad rad2deg degrees radians sinc i0",
    "x",
    shape=same("x"),
    dtype=promoted("x", to_inexact, to_maybe_weak),
)
array_op(JNP, "abs absolute", "x", shape=same("x"), dtype=promoted("x", to_real, to_maybe_weak))
array_op(JNP, "positive conj conjugate", "x", shape=same("x"), dtype=promoted("x", to_maybe_weak))
array_op(JNP, "square", "x", shape=same("x"), dtype=promoted("x", to_numeric))
array_op(JNP, "negative", "x", shape=same("x"), dtype=_difference)
array_op(JNP, "invert bitwise_not bitwise_invert", "x", shape=same("x"), dtype=_bitwise)
array_op(JNP, "real", "val", shape=same("val"), dtype=promoted("val", to_real, to_maybe_weak))
array_op(
    JNP, "imag", "val", shape=same("val"), dtype=promoted("val", to_real, to_maybe_weak), no_derivative=True
)
array_op(JNP, "angle", "z deg=False", shape=same("z"))
array_op(
    JNP, "floor ceil trunc sign", "x", shape=same("x"), dtype=promoted("x", to_maybe_weak), no_derivative=True
)
array_op(JNP, "rint", "x", shape=same("x"), no_derivative=True)
op(JNP, "fix", "x", no_derivative=True)
array_op(
    JNP,
    "round around",
    "a decimals=0",
    shape=same("a"),
    dtype=promoted("a", to_maybe_weak),
    static="decimals",
    no_derivative=True,
)
array_op(
    JNP,
    "nan_to_num",
    "x copy=True nan=0.0 posinf=None neginf=None",
    shape=lambda call: (
        call.shape("x")
        if all(call[name] is None or is_scalar(call[name]) for name in ("nan", "posinf", "neginf"))
        else None
    ),
    dtype=promoted("x", to_maybe_weak),
)
array_op(
    JNP,
    "isnan isinf isfinite isneginf isposinf logical_not",
    "x",
    shape=same("x"),
    dtype=mask,
    gives_mask=True,
)
array_op(JNP, "signbit iscomplex isreal", "x", shape=same("x"), dtype=mask, no_derivative=True)

array_op(JNP, "add multiply maximum minimum", "x y", shape=_BOTH, dtype=promoted("x y"))
array_op(JNP, "subtract", "x y", shape=_BOTH, dtype=_difference)
array_op(JNP, "divide true_divide", "x y", shape=_BOTH, dtype=promoted("x y", to_inexact))
array_op(
    JNP,
    "arctan2 atan2 hypot logaddexp logaddexp2 float_power nextafter",
    "x y",
    shape=_BOTH,
    dtype=promoted("x y", to_inexact, to_maybe_weak),
)
array_op(
    JNP,
    "floor_divide",
    "x y",
    shape=_BOTH,
    dtype=promoted("x y", to_numeric, to_maybe_weak),
    no_derivative=True,
)
array_op(
    JNP,
    "mod remainder fmod left_shift right_shift",
    "x y",
    shape=_BOTH,
    dtype=promoted("x y", to_numeric, to_maybe_weak),
)
array_op(JNP, "fmax fmin", "x1 x2", shape=broadcast("x1 x2"), dtype=promoted("x1 x2"))
array_op(JNP, "copysign gcd lcm ldexp", "x1 x2", shape=broadcast("x1 x2"))
array_op(JNP, "heaviside", "x y", shape=_BOTH, no_derivative=True)
array_op(JNP, "power pow", "x y", shape=_BOTH, dtype=lambda call: converted(_power(call), to_maybe_weak))
array_op(JNP, "divmod", "x y", result=_quotient_and_remainder)
array_op(JNP, "bitwise_and bitwise_or bitwise_xor", "x y", shape=_BOTH, dtype=_bitwise)
array_op(
    JNP,
    "equal not_equal greater greater_equal less less_equal",
    "x y",
    shape=_BOTH,
    dtype=_comparison,
    gives_mask=True,
)
array_op(JNP, "logical_and logical_or logical_xor", "x y", shape=_BOTH, dtype=mask, gives_mask=True)
_TOLERANCES = "a b rtol=1e-05 atol=1e-08 equal_nan=False"
array_op(JNP, "isclose", _TOLERANCES, shape=broadcast("a b rtol atol"), dtype=mask, gives_mask=True)
array_op(
    JNP,
    "allclose",
    _TOLERANCES,
    shape=lambda call: broadcast("a b")(call) and SCALAR,
    dtype=mask,
    gives_mask=True,
)
op(JNP, "array_equal", "a1 a2 equal_nan=False", shape=scalar, dtype=mask, gives_mask=True)
op(JNP, "array_equiv", "a1 a2", shape=scalar, dtype=mask, no_derivative=True)
array_op(JNP, "clip", "arr min=None max=None", shape=broadcast("arr min max"), dtype=promoted("arr min max"))
op(JNP, "where", "condition x=None y=None * size=None fill_value=None", result=_where, static="size")

op(
    SPECIAL,
    "erf erfc erfinv expit logit gammaln digamma gamma i0 i0e i1 i1e entr",
    "x",
    shape=same("x"),
    dtype=promoted("x", to_inexact, to_maybe_weak),
)
op(SPECIAL, "ndtr log_ndtr", "x", shape=same("x"))
op(SPECIAL, "ndtri", "p", shape=same("p"))
op(SPECIAL, "gammasgn", "x", shape=same("x"), no_derivative=True)
op(SPECIAL, "xlogy xlog1py", "x y", shape=_BOTH, dtype=promoted("x y", to_inexact, to_maybe_weak))
op(SPECIAL, "betaln", "a b", shape=broadcast("a b"))
op(SPECIAL, "gammainc gammaincc", "a x", shape=broadcast("a x"))
op(SPECIAL, "rel_entr kl_div", "p q", shape=broadcast("p q"))
for _distribution in ("norm", "laplace", "cauchy", "logistic", "expon", "uniform"):
    op(
        f"jax.scipy.stats.{_distribution}",
        "pdf logpdf cdf",
        "x loc=0 scale=1",
        shape=broadcast("x loc scale"),
    )
op("jax.scipy.stats.t", "pdf logpdf", "x df loc=0 scale=1", shape=broadcast("x df loc scale"))
op("jax.scipy.stats.gamma", "pdf logpdf", "x a loc=0 scale=1", shape=broadcast("x a loc scale"))
op("jax.scipy.stats.beta", "pdf logpdf", "x a b loc=0 scale=1", shape=broadcast("x a b loc scale"))
op("jax.scipy.stats.bernoulli", "pmf logpmf", "k p loc=0", shape=broadcast("k p loc"))
op("jax.scipy.stats.poisson", "pmf logpmf", "k mu loc=0", shape=broadcast("k mu loc"))
