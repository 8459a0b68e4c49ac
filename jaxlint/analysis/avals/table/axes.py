"""Operations that add, drop or reorder axes, or move elements along them."""

from __future__ import annotations

from collections.abc import Sequence

from jaxlint.analysis.avals.applying import attempt
from jaxlint.analysis.avals.aval import ANY_SHAPE, Shape, join_shapes
from jaxlint.analysis.avals.broadcasting import same
from jaxlint.analysis.avals.call import Call, ShapeRule, all_dims, extended, place_of, wrong_rank
from jaxlint.analysis.avals.dims import Dim, add_dims, differ, not_negative, smaller, subtract_dims
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtype_rules import kept, promoted
from jaxlint.analysis.avals.faults import Blamed, Refused, Undecided
from jaxlint.analysis.avals.operands import Operand, is_sequence
from jaxlint.analysis.avals.promotion import to_accumulator, to_maybe_weak
from jaxlint.analysis.avals.rows import JNP, METHOD, array_op, op
from jaxlint.analysis.avals.table.reductions import reduce_axes
from jaxlint.analysis.avals.table.reshaping import collected, flattened


def permuted(call: Call, name: str, axes: Operand) -> Shape:
    if axes is None:
        return Shape(call.dims(name)[::-1])
    if not is_sequence(axes):
        return Shape((None,) * len(call.dims(name)))
    shape = Shape(call.of_rank(name, len(axes)))
    places = [place_of(axis, shape, name) if type(axis) is int else None for axis in axes]
    if any(place is not None and places.count(place) > 1 for place in places):
        raise Refused("axis", "A permutation names an axis twice.", "Name each axis once.", name)
    return Shape(tuple(None if place is None else shape.dims[place] for place in places))


def _swapped(shape: Shape, first: int, second: int) -> Shape:
    dims = list(shape.dims)
    dims[first], dims[second] = dims[second], dims[first]
    return Shape(tuple(dims), shape.batch)


def _matrix_transpose(call: Call) -> Shape:
    batch, (rows, columns) = call.last("x", 2)
    return extended(batch, columns, rows)


def _moveaxis(call: Call) -> Shape:
    shape, sources, targets = call.shape("a"), call.axes("a", "source"), call.axes("a", "destination")
    if len(sources) != len(targets):
        raise Undecided
    dims = [dim for place, dim in enumerate(shape.dims) if place not in sources]
    for target, source in sorted(zip(targets, sources, strict=True)):
        dims.insert(target, shape.dims[source])
    return Shape(tuple(dims), shape.batch)


def with_new_axes(shape: Shape, axes: Sequence[int], name: Blamed, size: Dim = 1) -> Shape:
    dims = list(shape.dims)
    for place in sorted(place_of(axis, shape, name, len(axes)) for axis in axes):
        dims.insert(place, size)
    return Shape(tuple(dims), shape.batch)


def squeezed(name: str, parameter: str) -> ShapeRule:
    def rule(call: Call) -> Shape:
        shape = call.shape(name)
        if call[parameter] is None:
            if not all(dim == 1 or differ(dim, 1) for dim in all_dims(shape)):
                raise Undecided
            return Shape(tuple(dim for dim in shape.dims if dim != 1))
        places = call.axes(name, parameter)
        if any(differ(shape.dims[place], 1) for place in places):
            message = f"Axis {call[parameter]} of shape {show_shape(shape)} cannot be squeezed."
            raise Refused("axis", message, "Only an axis of size 1 can be dropped.", name)
        return reduce_axes(shape, places, keep=False)

    return rule


def over_axes(name: str, parameter: str = "axis") -> ShapeRule:
    """The shape is kept, and any axes that the call names must exist."""

    def rule(call: Call) -> Shape:
        attempt(lambda call: call.axes(name, parameter), call)
        return call.shape(name)

    return rule


def _of_rank_at_least(name: str, rank: int) -> ShapeRule:
    return lambda call: call.last(name, rank) and call.shape(name)


def _rot90(call: Call) -> Shape:
    shape, places = call.shape("m"), call.axes("m", "axes")
    if len(places) != 2:
        raise Undecided
    turned = _swapped(shape, *places)
    if type(call["k"]) is int:
        return turned if call.integer("k") % 2 else shape
    return join_shapes(shape, turned) or ANY_SHAPE


def _diagonal_length(rows: Dim, columns: Dim, offset: Operand) -> Dim:
    if type(offset) is not int:
        return None
    return not_negative(smaller(add_dims(rows, min(offset, 0)), subtract_dims(columns, max(offset, 0))))


def _diagonal(call: Call) -> Shape:
    shape, places = call.shape("a"), [call.axis("a", "axis1"), call.axis("a", "axis2")]
    length = _diagonal_length(shape.dims[places[0]], shape.dims[places[1]], call["offset"])
    return extended(reduce_axes(shape, places, keep=False), length)


def _trace(call: Call) -> Shape:
    return reduce_axes(call.shape("a"), [call.axis("a", "axis1"), call.axis("a", "axis2")], keep=False)


def _square_around(length: Dim, call: Call) -> Shape:
    side = add_dims(length, abs(call.integer("k"))) if type(call["k"]) is int else None
    return Shape((side, side))


def _diag(call: Call) -> Shape:
    dims = call.dims("v")
    if len(dims) not in (1, 2):
        raise wrong_rank("v", Shape(dims), "1 or 2")
    return (
        _square_around(dims[0], call)
        if len(dims) == 1
        else Shape((_diagonal_length(dims[0], dims[1], call["k"]),))
    )


_KEPT = kept("a")
array_op(
    JNP,
    "transpose",
    "a axes=None",
    shape=lambda call: permuted(call, "a", call["axes"]),
    dtype=_KEPT,
    static="axes",
)
array_op(JNP, "permute_dims", "a axes", shape=lambda call: permuted(call, "a", call["axes"]), dtype=_KEPT)
op(
    METHOD,
    "transpose",
    "a *axes",
    shape=lambda call: permuted(call, "a", collected(call, "axes") if call["axes"] else None),
    dtype=_KEPT,
    static="axes",
)
array_op(JNP, "matrix_transpose", "x", shape=_matrix_transpose, dtype=kept("x"))
array_op(
    JNP,
    "swapaxes",
    "a axis1 axis2",
    shape=lambda call: _swapped(call.shape("a"), call.axis("a", "axis1"), call.axis("a", "axis2")),
    dtype=_KEPT,
    static="axis1 axis2",
)
array_op(JNP, "moveaxis", "a source destination", shape=_moveaxis, dtype=_KEPT, static="source destination")
array_op(
    JNP,
    "expand_dims",
    "a axis",
    shape=lambda call: with_new_axes(call.shape("a"), call.integers("axis"), "a"),
    dtype=_KEPT,
    static="axis",
)
array_op(JNP, "squeeze", "a axis=None", shape=squeezed("a", "axis"), dtype=_KEPT, static="axis")
array_op(JNP, "flip", "m axis=None", shape=over_axes("m"), dtype=kept("m"), static="axis")
array_op(JNP, "flipud", "m", shape=_of_rank_at_least("m", 1), dtype=kept("m"))
array_op(JNP, "fliplr", "m", shape=_of_rank_at_least("m", 2), dtype=kept("m"))
array_op(JNP, "roll", "a shift axis=None", shape=same("a"), dtype=_KEPT, static="axis")
array_op(JNP, "rot90", "m k=1 axes=(0,1)", shape=_rot90, dtype=kept("m"), static="k")
array_op(
    JNP, "tril triu", "m k=0", shape=_of_rank_at_least("m", 2), dtype=promoted("m", to_maybe_weak), static="k"
)
array_op(JNP, "diag", "v k=0", shape=_diag, dtype=promoted("v", to_maybe_weak), static="k")
array_op(
    JNP,
    "diagflat",
    "v k=0",
    shape=lambda call: _square_around(flattened(call.shape("v")).dims[0], call),
    static="k",
)
array_op(JNP, "diagonal", "a offset=0 axis1=0 axis2=1", shape=_diagonal, dtype=promoted("a", to_maybe_weak))
array_op(JNP, "trace", "a offset=0 axis1=0 axis2=1", shape=_trace, dtype=promoted("a", to_accumulator))
array_op(JNP, "fill_diagonal", "a val wrap=False * inplace=True", shape=same("a"))
