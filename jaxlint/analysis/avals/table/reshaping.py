"""Operations that lay an array's elements out in a new shape, or repeat them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from jaxlint.analysis.avals.aval import ANY_SHAPE, SCALAR, SOME_AXES, Shape, make_aval
from jaxlint.analysis.avals.broadcasting import broadcast_shapes, require_stretch
from jaxlint.analysis.avals.call import Call, ResultRule, all_dims, spliced
from jaxlint.analysis.avals.dims import (
    Dim,
    Dims,
    Size,
    add_dims,
    at_least,
    differ,
    multiply_dims,
    product,
    total,
)
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtype_rules import converted, kept, promoted
from jaxlint.analysis.avals.faults import Refused, Undecided
from jaxlint.analysis.avals.operands import (
    SOME_INT,
    Operand,
    Repeated,
    Result,
    as_dim,
    as_shape,
    from_dim,
    is_scalar,
    is_sequence,
)
from jaxlint.analysis.avals.promotion import to_maybe_weak
from jaxlint.analysis.avals.rows import JNP, LAX, METHOD, array_op, op


def flattened(shape: Shape) -> Shape:
    return Shape((None if shape.batch else product(shape.dims),))


def _factors(dims: Iterable[Dim]) -> tuple[int, Counter[Size]]:
    """A product as a number and its symbolic factors, none of which is zero."""
    number, symbolic = 1, Counter[Size]()
    for dim in dims:
        if dim is None or not at_least(dim, 1):
            raise Undecided
        if isinstance(dim, int):
            number *= dim
        else:
            common = math.gcd(dim.scale, dim.offset)
            number *= common
            symbolic[Size(dim.symbol, dim.scale // common, dim.offset // common)] += 1
    return number, symbolic


def quotient(whole: Dims, part: Dims) -> tuple[Dim, bool]:
    """One product divided by another, and whether it is certain that a remainder is left."""
    try:
        (number, symbolic), (divisor, cancelled) = _factors(whole), _factors(part)
    except Undecided:
        return None, False
    if cancelled - symbolic:
        return None, False
    left = list((symbolic - cancelled).elements())
    if number % divisor:
        return None, not left
    return product([number // divisor, *left]), False


def reshape_to(call: Call, name: str, target: Shape, blamed: str) -> Shape:
    source = call.shape(name)
    negative = [dim for dim in target.dims if isinstance(dim, int) and dim < 0]
    if negative not in ([], [-1]):
        message = f"Shape {show_shape(target)} has a negative size other than a single -1."
        raise Refused("reshape", message, "Leave at most one size to be inferred, as -1.", blamed)
    if target.batch:
        raise Undecided
    given = tuple(dim for dim in target.dims if dim != -1)
    missing, is_uneven = (None, False) if source.batch else quotient(source.dims, given)
    is_other_count = isinstance(missing, int) and missing != 1
    if not source.batch and 0 in (*source.dims, *given):
        is_other_count = differ(product(source.dims), product(given))
        missing = 0 if all(at_least(dim, 1) for dim in given) else None
    if is_uneven or (is_other_count and not negative):
        message = f"An array of shape {show_shape(source)} cannot be reshaped to {show_shape(target)}."
        raise Refused(
            "reshape", message, "The new shape must hold as many elements as the old.", name, blamed
        )
    return Shape(tuple(missing if dim == -1 else dim if at_least(dim, 0) else None for dim in target.dims))


def collected(call: Call, name: str) -> Operand:
    """Methods take their sizes or axes either one by one or as a single sequence."""
    operands = call.sequence(name)
    return operands[0] if len(operands) == 1 else operands


def _tile(call: Call) -> Shape:
    dims, reps = call.dims("A"), all_dims(call.sizes("reps"))
    rank = max(len(dims), len(reps))
    return Shape(tuple(map(multiply_dims, *((1,) * (rank - len(one)) + one for one in (dims, reps)))))


def _repeat(call: Call) -> Shape:
    is_flat = call["axis"] is None or call.shape("a") == SCALAR
    shape, place = (flattened(call.shape("a")), 0) if is_flat else (call.shape("a"), call.axis("a"))
    if call["total_repeat_length"] is not None:
        return spliced(shape, place, call.size("total_repeat_length"))
    return spliced(shape, place, multiply_dims(shape.dims[place], call.size("repeats")))


def _padding(width: Operand) -> Dim:
    """What one axis gains from a number, or from a pair of them."""
    sides = [as_dim(side) for side in (width if is_sequence(width) else [width])]
    return total(sides * 2 if len(sides) == 1 else sides) if len(sides) in (1, 2) else None


def _pad(call: Call) -> Shape:
    shape, width = call.shape("array"), call["pad_width"]
    if not is_sequence(width) or all(map(is_scalar, width)):
        gains = [_padding(width)] * len(shape.dims)
    elif len(width) == 1:
        gains = [_padding(width[0]) if is_sequence(width[0]) else None] * len(shape.dims)
    elif len(width) == shape.rank:
        gains = [_padding(pair) if is_sequence(pair) else None for pair in width]
    elif shape.rank and all(map(is_sequence, width)):
        message = f"An array of shape {show_shape(shape)} is padded on {len(width)} axes."
        raise Refused("rank", message, "Give one `(before, after)` pair for each axis.", "array", "pad_width")
    else:
        gains = [None] * len(shape.dims)
    return Shape(tuple(map(add_dims, shape.dims, gains)), shape.batch and SOME_AXES)


def _at_least(rank: int) -> ResultRule:
    def rule(call: Call) -> Result:
        if len(call.sequence("arys")) != 1:
            return None
        shape, dtype = call.array(("arys", 0))
        return make_aval(with_rank(shape or ANY_SHAPE, rank), converted(dtype, to_maybe_weak))

    return rule


def with_rank(shape: Shape, rank: int) -> Shape:
    """The shape that `atleast_1d`, `atleast_2d` or `atleast_3d` gives."""
    dims = shape.dims
    if len(dims) >= rank:
        return shape
    if shape.batch:
        return Shape((None,) * rank, SOME_AXES)
    return Shape((1,) * (2 - len(dims)) + dims + (1,) if rank == 3 else (1,) * (rank - len(dims)) + dims)


def _broadcast_arrays(call: Call) -> Result:
    names = call.items("args")
    shape = broadcast_shapes((name, call.shape(name)) for name in names)
    return tuple(make_aval(shape, converted(call.dtype(name), to_maybe_weak)) for name in names)


def _broadcast_shapes(call: Call) -> Result:
    shape = broadcast_shapes((name, as_shape(call[name])) for name in call.items("shapes"))
    return tuple(map(from_dim, all_dims(shape)))


def _shape(call: Call) -> Result:
    shape = call.shape("a")
    return Repeated(SOME_INT) if shape.batch else tuple(map(from_dim, shape.dims))


def _size(call: Call) -> Result:
    shape = call.shape("a")
    return from_dim(flattened(shape).dims[0] if call["axis"] is None else None)


def _resize_image(call: Call) -> Shape:
    target = call.sizes("shape")
    call.of_rank("image", len(all_dims(target)))
    return target


_KEPT = kept("a")
array_op(
    JNP,
    "reshape",
    "a shape order='C'",
    shape=lambda call: reshape_to(call, "a", as_shape(call["shape"]), "shape"),
    dtype=_KEPT,
    static="shape",
)
op(
    METHOD,
    "reshape",
    "a *shape order='C'",
    shape=lambda call: reshape_to(call, "a", as_shape(collected(call, "shape")), "shape"),
    dtype=_KEPT,
    static="shape",
)
array_op(JNP, "ravel", "a order='C'", shape=lambda call: flattened(call.shape("a")), dtype=_KEPT)
op(METHOD, "flatten", "a order='C'", shape=lambda call: flattened(call.shape("a")), dtype=_KEPT)
array_op(JNP, "resize", "a new_shape", shape=lambda call: call.sizes("new_shape"), static="new_shape")
array_op(
    JNP,
    "broadcast_to",
    "array shape",
    shape=lambda call: require_stretch("array", call.shape("array"), "shape", call.sizes("shape")),
    dtype=kept("array"),
    static="shape",
)
op(JNP, "broadcast_arrays", "*args", result=_broadcast_arrays)
op(JNP, "broadcast_shapes", "*shapes", result=_broadcast_shapes)
op(LAX, "broadcast_shapes", "*shapes", result=_broadcast_shapes)
array_op(JNP, "tile", "A reps", shape=_tile, dtype=kept("A"), static="reps")
array_op(
    JNP,
    "repeat",
    "a repeats axis=None * total_repeat_length=None",
    shape=_repeat,
    dtype=promoted("a", to_maybe_weak),
    static="axis",
)
array_op(
    JNP,
    "pad",
    "array pad_width mode='constant' **kwargs",
    shape=_pad,
    dtype=promoted("array", to_maybe_weak),
    static="pad_width",
)
for _rank in (1, 2, 3):
    op(JNP, f"atleast_{_rank}d", "*arys", result=_at_least(_rank))
op(JNP, "shape", "a", result=_shape)
op(JNP, "ndim", "a", result=lambda call: from_dim(call.shape("a").rank))
op(JNP, "size", "a axis=None", result=_size)
op("jax.image", "resize", "image shape method antialias=True", shape=_resize_image, static="shape")
