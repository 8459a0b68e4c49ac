"""The plain operations of `jax.lax`, which neither promote dtypes nor add axes of their own accord."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import Aval, Shape, make_aval
from jaxlint.analysis.avals.broadcasting import best_shape, broadcast_shapes, require_equal, same
from jaxlint.analysis.avals.call import Call, extended, spliced
from jaxlint.analysis.avals.dims import add_dims, at_least, not_negative, product, subtract_dims
from jaxlint.analysis.avals.display import show_dim, show_shape
from jaxlint.analysis.avals.dtype_rules import (
    chosen,
    converted,
    kept,
    mask,
    matching,
    promoted,
    require_category,
)
from jaxlint.analysis.avals.dtypes import INT32
from jaxlint.analysis.avals.faults import Refused, Undecided
from jaxlint.analysis.avals.operands import Result, as_dim, as_dtype, is_sequence
from jaxlint.analysis.avals.promotion import to_maybe_weak
from jaxlint.analysis.avals.rows import LAX, op
from jaxlint.analysis.avals.table.axes import over_axes, permuted, squeezed, with_new_axes
from jaxlint.analysis.avals.table.constructors import like
from jaxlint.analysis.avals.table.contractions import constant_axes, contract
from jaxlint.analysis.avals.table.indexing import slice_length
from jaxlint.analysis.avals.table.joining import concatenation
from jaxlint.analysis.avals.table.reductions import reduce_axes, reduced
from jaxlint.analysis.avals.table.reshaping import reshape_to


def _elementwise(call: Call) -> Shape:
    x, y = call.shape("x"), call.shape("y")
    if x.rank and y.rank and x.rank != y.rank:
        message = f"Shapes {show_shape(x)} and {show_shape(y)} must have one rank."
        raise Refused("broadcast", message, "Use the function of `jax.numpy`, which adds axes.", "x", "y")
    return broadcast_shapes([("x", x), ("y", y)])


def _select(call: Call) -> Shape:
    require_category(call, "pred", "bool int uint", "Make the predicate with a comparison.")
    shape = require_equal(call, "on_true", "on_false")
    if call.shape("pred").dims:
        require_equal(call, "pred", "on_true")
        return best_shape(shape, require_equal(call, "pred", "on_false"))
    return shape


def _passed_through(call: Call) -> Result:
    """These functions take any pytree, so only an array is known to come back as one."""
    operand = call["x"]
    return operand if isinstance(operand, Aval) else None


def _across_devices(call: Call) -> Result:
    return (
        make_aval(call.shape("x"), None)
        if isinstance(call["x"], Aval) and isinstance(call["axis_name"], str)
        else None
    )


def _require_within(call: Call, part: Shape, name: str) -> None:
    whole = call.shape("operand")
    if part.batch is None and whole.batch is None:
        if len(part.dims) != len(whole.dims) or any(
            at_least(a, add_dims(b, 1)) for a, b in zip(part.dims, whole.dims, strict=True)
        ):
            message = (
                f"A part of shape {show_shape(part)} does not fit in an array of shape {show_shape(whole)}."
            )
            raise Refused(
                "size", message, "The part must have the array's rank, and be no larger.", name, "operand"
            )


def _dynamic_slice(call: Call) -> Shape:
    sizes = call.sizes("slice_sizes")
    _require_within(call, sizes, "slice_sizes")
    return sizes


def _dynamic_slice_in_dim(call: Call) -> Shape:
    sizes = spliced(call.shape("operand"), call.axis("operand"), call.size("slice_size"))
    _require_within(call, sizes, "slice_size")
    return sizes


def _dynamic_update(call: Call) -> Shape:
    _require_within(call, call.shape("update"), "update")
    return call.shape("operand")


def _index_in_dim(call: Call) -> Shape:
    return reduce_axes(call.shape("operand"), [call.axis("operand")], call.flag("keepdims"))


def _slice(call: Call) -> Shape:
    starts, limits = call.sequence("start_indices"), call.sequence("limit_indices")
    spans = (
        subtract_dims(as_dim(limit), as_dim(start)) for start, limit in zip(starts, limits, strict=False)
    )
    return Shape(tuple(not_negative(span) if call["strides"] is None else None for span in spans))


def _slice_in_dim(call: Call) -> Shape:
    shape, place = call.shape("operand"), call.axis("operand")
    part = slice(call["start_index"], call["limit_index"], call["stride"])
    return spliced(shape, place, slice_length(part, shape.dims[place]))


def _concatenate(call: Call) -> Shape | None:
    # A single operand is handed back unchecked.
    return concatenation("operands", "dimension")(call) if len(call.sequence("operands")) > 1 else None


def _top_k(call: Call) -> Result:
    batch, (size,) = call.last("operand", 1)
    if at_least(call.size("k"), add_dims(size, 1)):
        shown, count = show_shape(call.shape("operand")), show_dim(call.size("k"))
        message = f"The last axis of shape {shown} has fewer than {count} items."
        raise Refused("size", message, "Use a smaller `k`.", "operand", "k")
    shape = extended(batch, call.size("k"))
    return Aval(shape, _LOOSELY(call)), Aval(shape, INT32._replace(weak=None))


def _collapse(call: Call) -> Shape:
    dims = call.dims("operand")
    stop = None if call["stop_dimension"] is None else call.integer("stop_dimension")
    start, stop, _ = slice(call.integer("start_dimension"), stop).indices(len(dims))
    return Shape((*dims[:start], product(dims[start:stop]), *dims[stop:]))


def _dot_general(call: Call) -> Shape:
    pairs = [pair for pair in call.sequence("dimension_numbers") if is_sequence(pair) and len(pair) == 2]
    if len(pairs) != 2:
        raise Undecided
    summed, batched = (contract(call, ("lhs", "rhs"), *map(constant_axes, pair)) for pair in pairs)
    free = [
        reduce_axes(call.shape(name), summed[side] + batched[side], False).dims
        for side, name in enumerate(("lhs", "rhs"))
    ]
    return Shape((*(call.dims("lhs")[place] for place in batched[0]), *free[0], *free[1]))


_OPERAND, _MATCHING = kept("operand"), matching("x", "y")
_LOOSELY = promoted("operand", to_maybe_weak)
op(
    LAX,
    "neg exp exp2 expm1 log log1p sqrt rsqrt cbrt sin cos tan tanh logistic erf erfc erf_inv lgamma "
    "digamma square reciprocal bitwise_not population_count",
    "x",
    shape=same("x"),
    dtype=promoted("x", to_maybe_weak),
)
op(LAX, "abs real conj", "x", shape=same("x"))
op(LAX, "floor ceil round sign", "x", shape=same("x"), dtype=promoted("x", to_maybe_weak), no_derivative=True)
op(LAX, "imag is_finite", "x", shape=same("x"), no_derivative=True)
op(
    LAX,
    "add sub mul div rem max min atan2 bitwise_and bitwise_or bitwise_xor "
    "shift_left shift_right_logical shift_right_arithmetic",
    "x y",
    shape=_elementwise,
    dtype=_MATCHING,
)
op(LAX, "pow complex", "x y", shape=_elementwise)
op(LAX, "integer_pow", "x y", shape=same("x"))
op(LAX, "eq ne ge gt le lt", "x y", shape=_elementwise, dtype=mask, no_derivative=True)
op(LAX, "select", "pred on_true on_false", shape=_select, dtype=matching("on_true", "on_false"))
op(LAX, "clamp", "min x max", shape=same("x"))
op(LAX, "stop_gradient", "x", result=_passed_through)
op(LAX, "with_sharding_constraint", "x shardings", result=_passed_through)
op(LAX, "psum pmean pmax pmin", "x axis_name", result=_across_devices)
op(
    LAX,
    "convert_element_type",
    "operand new_dtype",
    shape=same("operand"),
    dtype=lambda call: (dtype := as_dtype(call["new_dtype"])) and dtype._replace(weak=None),
)
op(LAX, "bitcast_convert_type", "operand new_dtype", no_derivative=True)
op(LAX, "shape_as_value", "shape", no_derivative=True)
op(
    LAX,
    "full",
    "shape fill_value dtype=None",
    shape=lambda call: call.sizes("shape"),
    dtype=chosen(kept("fill_value")),
    static="shape",
)
op(
    LAX,
    "full_like",
    "x fill_value dtype=None shape=None",
    shape=like("x"),
    dtype=chosen(kept("x")),
    no_derivative=True,
)
op(
    LAX,
    "iota",
    "dtype size",
    shape=lambda call: Shape((call.size("size"),)),
    dtype=lambda call: as_dtype(call["dtype"]),
    static="size",
)
op(
    LAX,
    "reshape",
    "operand new_sizes",
    shape=lambda call: reshape_to(call, "operand", call.sizes("new_sizes"), "new_sizes"),
    dtype=_OPERAND,
    static="new_sizes",
)
op(LAX, "collapse", "operand start_dimension stop_dimension=None", shape=_collapse, dtype=_OPERAND)
op(
    LAX,
    "transpose",
    "operand permutation",
    shape=lambda call: permuted(call, "operand", call["permutation"]),
    dtype=_OPERAND,
)
op(LAX, "squeeze", "array dimensions", shape=squeezed("array", "dimensions"), dtype=kept("array"))
op(
    LAX,
    "expand_dims",
    "array dimensions",
    shape=lambda call: with_new_axes(call.shape("array"), call.integers("dimensions"), "array"),
    dtype=kept("array"),
)
op(
    LAX,
    "broadcast",
    "operand sizes",
    shape=lambda call: extended(call.sizes("sizes"), *call.dims("operand")),
    dtype=_OPERAND,
)
op(
    LAX,
    "broadcast_in_dim",
    "operand shape broadcast_dimensions",
    shape=lambda call: call.sizes("shape"),
    dtype=_OPERAND,
)
op(LAX, "rev", "operand dimensions", shape=same("operand"), dtype=_OPERAND)
op(LAX, "concatenate", "operands dimension", shape=_concatenate)
op(
    LAX,
    "slice",
    "operand start_indices limit_indices strides=None",
    shape=_slice,
    dtype=_OPERAND,
    static="start_indices limit_indices",
)
op(
    LAX,
    "slice_in_dim",
    "operand start_index limit_index stride=1 axis=0",
    shape=_slice_in_dim,
    dtype=_OPERAND,
    static="start_index limit_index",
)
op(
    LAX,
    "index_in_dim",
    "operand index axis=0 keepdims=True",
    shape=_index_in_dim,
    dtype=_OPERAND,
    static="index",
)
op(LAX, "dynamic_index_in_dim", "operand index axis=0 keepdims=True", shape=_index_in_dim, dtype=_LOOSELY)
op(
    LAX,
    "dynamic_slice",
    "operand start_indices slice_sizes",
    shape=_dynamic_slice,
    dtype=_LOOSELY,
    static="slice_sizes",
)
op(
    LAX,
    "dynamic_slice_in_dim",
    "operand start_index slice_size axis=0",
    shape=_dynamic_slice_in_dim,
    dtype=_LOOSELY,
    static="slice_size axis",
)
op(
    LAX,
    "dynamic_update_slice",
    "operand update start_indices",
    shape=_dynamic_update,
    dtype=lambda call: converted(matching("operand", "update")(call), to_maybe_weak),
)
op(
    LAX,
    "dynamic_update_slice_in_dim",
    "operand update start_index axis",
    shape=_dynamic_update,
    dtype=lambda call: converted(matching("operand", "update")(call), to_maybe_weak),
)
op(LAX, "dynamic_update_index_in_dim", "operand update index axis", shape=same("operand"))
op(
    LAX,
    "cumsum cumprod cummax cummin cumlogsumexp",
    "operand axis=0 reverse=False",
    shape=over_axes("operand"),
    dtype=_LOOSELY,
    static="axis",
)
op(LAX, "argmax argmin", "operand axis index_dtype", shape=reduced("operand"), no_derivative=True)
op(
    LAX,
    "reduce_sum reduce_prod reduce_max reduce_min reduce_and reduce_or reduce_xor",
    "operand axes",
    shape=reduced("operand", "axes"),
    dtype=_LOOSELY,
)
op(LAX, "top_k", "operand k", result=_top_k, static="k", no_derivative=True)
op(LAX, "dot_general", "lhs rhs dimension_numbers * preferred_element_type=None", shape=_dot_general)
