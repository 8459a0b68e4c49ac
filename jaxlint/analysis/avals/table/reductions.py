"""Operations that reduce, accumulate or sort along axes."""

from __future__ import annotations

from collections.abc import Sequence

from jaxlint.analysis.avals.applying import attempt
from jaxlint.analysis.avals.aval import ANY_SHAPE, SCALAR, SOME_AXES, Shape, compare_shapes, make_aval
from jaxlint.analysis.avals.call import Call, ShapeRule, all_dims, spliced
from jaxlint.analysis.avals.dims import Verdict, at_least, not_negative, subtract_dims
from jaxlint.analysis.avals.dtype_rules import always, chosen, promoted
from jaxlint.analysis.avals.dtypes import BOOL, INT, DType
from jaxlint.analysis.avals.faults import Undecided
from jaxlint.analysis.avals.operands import Result
from jaxlint.analysis.avals.promotion import to_accumulator, to_inexact, to_maybe_weak, to_real
from jaxlint.analysis.avals.rows import JNP, NN, array_op, op
from jaxlint.analysis.avals.table.reshaping import flattened


def reduce_axes(shape: Shape, places: Sequence[int], keep: bool) -> Shape:
    dims = (
        1 if place in places else dim for place, dim in enumerate(shape.dims) if keep or place not in places
    )
    return Shape(tuple(dims), shape.batch)


def reduced(name: str, parameter: str = "axis") -> ShapeRule:
    def rule(call: Call) -> Shape | None:
        shape, keep = call.shape(name), call.flag("keepdims")
        # A mask may be larger than the array, and stretch it.
        if call["where"] is not None and compare_shapes(call.shape("where"), shape) is not Verdict.SAME:
            raise Undecided
        if call[parameter] is not None:
            return reduce_axes(shape, call.axes(name, parameter), keep)
        if keep:
            # Some reductions give a scalar an axis to keep.
            return Shape((1,) * len(shape.dims), shape.batch and SOME_AXES) if shape.dims else None
        return SCALAR

    return rule


def along(name: str, parameter: str = "axis") -> ShapeRule:
    """The shape is kept. With no axis, the array is flattened first."""

    def rule(call: Call) -> Shape:
        if call[parameter] is None:
            return flattened(call.shape(name))
        if not call.shape(name).dims:
            # Some functions take a scalar for a vector.
            raise Undecided
        attempt(lambda call: call.axis(name, parameter), call)
        return call.shape(name)

    return rule


def _running_total(x64: bool, dtype: DType) -> DType:
    return INT if dtype.category == "bool" else dtype


def _quantile(call: Call) -> Shape:
    rest = reduced("a")(call) or ANY_SHAPE
    return Shape((*call.dims("q"), *all_dims(rest)))


def _average(call: Call) -> Result:
    return None if call.flag("returned") else make_aval(reduced("a")(call), None)


def _logsumexp(call: Call) -> Result:
    if call.flag("return_sign") or call["b"] is not None:
        return None
    dtype = promoted("a", to_inexact, to_maybe_weak)(call) if call["where"] is None else None
    return make_aval(attempt(reduced("a"), call), dtype)


def _difference(call: Call) -> Shape:
    order = call.size("n")
    # With an order of zero, the axis is not looked at.
    if not at_least(order, 1):
        raise Undecided
    shape, place = call.shape("a"), call.axis("a")
    is_plain = call["prepend"] is None and call["append"] is None
    return spliced(shape, place, not_negative(subtract_dims(shape.dims[place], order)) if is_plain else None)


_REDUCED, _INDEX = reduced("a"), always(INT)
_MEAN = chosen(promoted("a", to_inexact, to_maybe_weak))
_SUM = "a axis=None dtype=None out=None keepdims=False"
_PLAIN = "a axis=None out=None keepdims=False"
array_op(
    JNP,
    "sum prod nansum nanprod",
    f"{_SUM} initial=None where=None",
    shape=_REDUCED,
    dtype=chosen(promoted("a", to_accumulator)),
    static="axis",
)
array_op(JNP, "mean", f"{_SUM} * where=None", shape=_REDUCED, dtype=_MEAN, static="axis")
array_op(JNP, "nanmean", f"{_SUM} where=None", shape=_REDUCED, dtype=_MEAN, static="axis")
array_op(
    JNP,
    "std var nanstd nanvar",
    "a axis=None dtype=None out=None ddof=0 keepdims=False * where=None",
    shape=_REDUCED,
    dtype=lambda call: (
        None if call["dtype"] is not None else promoted("a", to_inexact, to_real, to_maybe_weak)(call)
    ),
    static="axis",
)
array_op(
    JNP,
    "max min amax amin nanmax nanmin",
    f"{_PLAIN} initial=None where=None",
    shape=_REDUCED,
    dtype=promoted("a", to_maybe_weak),
    static="axis",
)
array_op(JNP, "ptp", _PLAIN, shape=_REDUCED, dtype=promoted("a", to_maybe_weak), static="axis")
array_op(
    JNP,
    "all any",
    f"{_PLAIN} * where=None",
    shape=_REDUCED,
    dtype=always(BOOL),
    static="axis",
    gives_mask=True,
)
array_op(
    JNP,
    "argmax argmin nanargmax nanargmin",
    "a axis=None out=None keepdims=None",
    shape=_REDUCED,
    dtype=_INDEX,
    static="axis",
    no_derivative=True,
)
array_op(
    JNP,
    "count_nonzero",
    "a axis=None keepdims=False",
    shape=_REDUCED,
    dtype=_INDEX,
    static="axis",
    no_derivative=True,
)
array_op(
    JNP,
    "median nanmedian",
    "a axis=None out=None overwrite_input=False keepdims=False",
    shape=_REDUCED,
    static="axis",
)
array_op(
    JNP,
    "quantile percentile nanquantile nanpercentile",
    "a q axis=None out=None overwrite_input=False method='linear' keepdims=False",
    shape=_quantile,
)
array_op(
    JNP, "average", "a axis=None weights=None returned=False keepdims=False", result=_average, static="axis"
)
_LOGSUMEXP = "a axis=None b=None keepdims=False return_sign=False where=None"
op(NN, "logsumexp", _LOGSUMEXP, result=_logsumexp, static="axis")
op("jax.scipy.special", "logsumexp", _LOGSUMEXP, result=_logsumexp, static="axis")

array_op(
    JNP,
    "cumsum cumprod nancumsum nancumprod",
    "a axis=None dtype=None",
    shape=along("a"),
    dtype=lambda call: (
        None if call["dtype"] is not None else promoted("a", _running_total, to_maybe_weak)(call)
    ),
    static="axis",
)
array_op(JNP, "diff", "a n=1 axis=-1 prepend=None append=None", shape=_difference, static="n")
_SORT = "a axis=-1 * stable=True descending=False"
array_op(JNP, "sort", _SORT, shape=along("a"), dtype=promoted("a", to_maybe_weak), static="axis")
array_op(
    JNP,
    "argsort",
    _SORT,
    shape=along("a"),
    dtype=always(DType("int", None)),
    static="axis",
    no_derivative=True,
)
array_op(JNP, "partition", "a kth axis=-1", shape=along("a"), static="kth")
array_op(JNP, "argpartition", "a kth axis=-1", shape=along("a"), static="kth", no_derivative=True)
