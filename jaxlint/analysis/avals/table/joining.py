"""Joining arrays, and splitting them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

from jaxlint.analysis.avals.applying import attempt
from jaxlint.analysis.avals.aval import ANY_SHAPE, Aval, Shape, compare_shapes, make_aval
from jaxlint.analysis.avals.broadcasting import best_shape
from jaxlint.analysis.avals.call import Call, DTypeRule, ResultRule, ShapeRule, all_dims, place_of, spliced
from jaxlint.analysis.avals.dims import (
    Dim,
    Dims,
    Verdict,
    add_dims,
    at_least,
    floor_divide_dims,
    subtract_dims,
    total,
)
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtype_rules import chosen, converted, promote_operands, promoted
from jaxlint.analysis.avals.dtypes import KEY, DType
from jaxlint.analysis.avals.faults import Blamed, Refused, Undecided
from jaxlint.analysis.avals.operands import LONGEST, Repeated, Result, as_array, as_dim, is_sequence
from jaxlint.analysis.avals.promotion import to_maybe_weak
from jaxlint.analysis.avals.rows import JNP, array_op, op
from jaxlint.analysis.avals.table.axes import with_new_axes
from jaxlint.analysis.avals.table.reshaping import flattened, with_rank

Parts = Sequence[tuple[Blamed, Shape]]


def _parts(call: Call, name: str) -> Parts:
    parts = [(item, call.shape(item)) for item in call.items(name)]
    if not parts:
        raise Undecided
    return parts


def _repeated(call: Call, name: str) -> Shape | None:
    """The shape of each item, if their number is unknown."""
    operand = call[name]
    return as_array(operand.item).shape or ANY_SHAPE if isinstance(operand, Repeated) else None


def _common(parts: Parts, shown: Parts, verb: str, remedy: str) -> Shape:
    """The one shape that all parts must have."""
    common = parts[0][1]
    for place, (name, shape) in enumerate(parts):
        if compare_shapes(common, shape) is Verdict.DIFFERENT:
            source = next(
                (
                    other
                    for other in range(place)
                    if compare_shapes(parts[other][1], shape) is Verdict.DIFFERENT
                ),
                0,
            )
            message = (
                f"Shapes {show_shape(shown[source][1])} and {show_shape(shown[place][1])} cannot be {verb}."
            )
            raise Refused("concatenate", message, remedy, parts[source][0], name)
        common = best_shape(common, shape)
    return common


def concatenated(parts: Parts, axis: int) -> Shape:
    ranked = next((part for part in parts if part[1].batch is None), None)
    name, model = ranked or max(parts, key=lambda part: len(part[1].dims))
    # The axis is counted from the end, which also suits the parts of unknown rank.
    back = place_of(axis, model, name) - len(model.dims)
    others = [
        (name, spliced(shape, len(shape.dims) + back, None) if len(shape.dims) >= -back else shape)
        for name, shape in parts
    ]
    common = _common(
        others, parts, f"concatenated along axis {axis}", "The ranks and all other axes must be equal."
    )
    length = total(shape.dims[back] if len(shape.dims) >= -back else None for _, shape in parts)
    return spliced(common, len(common.dims) + back, length)


def _joined(parts: Parts, call: Call, parameter: str) -> Shape:
    if call[parameter] is None:
        return Shape((total(flattened(shape).dims[0] for _, shape in parts),))
    return concatenated(parts, call.integer(parameter))


def concatenation(name: str, parameter: str = "axis") -> ShapeRule:
    def rule(call: Call) -> Shape:
        if item := _repeated(call, name):
            return spliced(item, place_of(call.integer(parameter), item, name), None)
        return _joined(_parts(call, name), call, parameter)

    return rule


def _stack(call: Call) -> Shape:
    axis = call.integer("axis")
    if item := _repeated(call, "arrays"):
        return with_new_axes(item, [axis], "arrays", None)
    parts = _parts(call, "arrays")
    common = _common(parts, parts, "stacked", "Stacked arrays must have one shape.")
    return with_new_axes(common, [axis], parts[0][0], len(parts))


def _stacked_with_rank(rank: int, axis: int) -> ShapeRule:
    return lambda call: concatenated(
        [(name, with_rank(shape, rank)) for name, shape in _parts(call, "tup")], axis
    )


def _hstack(call: Call) -> Shape:
    parts = [(name, with_rank(shape, 1)) for name, shape in _parts(call, "tup")]
    ranks = [shape.rank for _, shape in parts if shape.rank]
    if not ranks:
        raise Undecided
    return concatenated(parts, 0 if ranks[0] == 1 else 1)


def _column_stack(call: Call) -> Shape:
    parts = [(name, all_dims(with_rank(shape, 1))) for name, shape in _parts(call, "tup")]
    return concatenated([(name, Shape(dims if len(dims) > 1 else (*dims, 1))) for name, dims in parts], 1)


def _index_parts(call: Call) -> list[tuple[Blamed, Dims]]:
    """The arrays in `r_[...]` or `c_[...]`. Slices and directives are not followed."""
    names: Sequence[Blamed] = call.items("index") if type(call["index"]) is tuple else ["index"]
    if not names:
        raise Undecided
    return [(name, call.dims(name)) for name in names]


def _rows(call: Call) -> Shape:
    return concatenated([(name, Shape(dims or (1,))) for name, dims in _index_parts(call)], 0)


def _columns(call: Call) -> Shape:
    return concatenated(
        [(name, Shape(dims + (1,) * (2 - len(dims)))) for name, dims in _index_parts(call)], -1
    )


def items_dtype(name: str) -> DTypeRule:
    def rule(call: Call) -> DType | None:
        operand = call[name]
        items = [operand.item] if isinstance(operand, Repeated) else call.sequence(name)
        if items and all(as_array(item).dtype == KEY for item in items):
            return KEY
        return converted(promote_operands(items), to_maybe_weak)

    return chosen(rule)


def _section_sizes(call: Call, shape: Shape, place: int, evenly: bool) -> list[Dim]:
    sections, size = call["indices_or_sections"], shape.dims[place]
    if is_sequence(sections):
        bounds = [0, *map(as_dim, sections), size]
        is_sorted = all(at_least(stop, start) for start, stop in pairwise(bounds))
        return [subtract_dims(stop, start) if is_sorted else None for start, stop in pairwise(bounds)]
    count = call.integer("indices_or_sections")
    if not 0 < count <= LONGEST:
        raise Undecided
    if not evenly:
        return [floor_divide_dims(add_dims(size, count - 1 - part), count) for part in range(count)]
    if isinstance(size, int) and size % count:
        message = (
            f"An axis of size {size}, in shape {show_shape(shape)}, does not split into {count} equal parts."
        )
        raise Refused(
            "split",
            message,
            "Use `jnp.array_split`, or another number of parts.",
            "ary",
            "indices_or_sections",
        )
    return [floor_divide_dims(size, count)] * count


def _split(evenly: bool, axis: Callable[[Call], int]) -> ResultRule:
    def rule(call: Call) -> Result:
        shape, dtype = call.shape("ary"), call.dtype("ary")
        place = attempt(lambda call: place_of(axis(call), shape, "ary"), call)
        if place is None:
            return (Aval(None, dtype),) * len(_section_sizes(call, Shape((None,)), 0, evenly))
        sizes = _section_sizes(call, shape, place, evenly)
        return tuple(Aval(spliced(shape, place, size), dtype) for size in sizes)

    return rule


def _unstack(call: Call) -> Result:
    shape, place = call.shape("x"), call.axis("x")
    count, item = shape.dims[place], make_aval(spliced(shape, place), call.dtype("x"))
    return (item,) * count if isinstance(count, int) and count <= LONGEST else Repeated(item)


def _resized_along_axis(call: Call) -> Shape:
    return Shape((None,)) if call["axis"] is None else spliced(call.shape("arr"), call.axis("arr"), None)


def _given_axis(call: Call) -> int:
    return call.integer("axis")


_SPLIT, _SECTIONS = "ary indices_or_sections", "indices_or_sections"
op(
    JNP,
    "concatenate",
    "arrays axis=0 dtype=None",
    shape=concatenation("arrays"),
    dtype=items_dtype("arrays"),
    static="axis",
)
op(
    JNP,
    "concat",
    "arrays * axis=0",
    shape=concatenation("arrays"),
    dtype=items_dtype("arrays"),
    static="axis",
)
op(
    JNP,
    "stack",
    "arrays axis=0 out=None dtype=None",
    shape=_stack,
    dtype=items_dtype("arrays"),
    static="axis",
)
op(JNP, "hstack", "tup dtype=None", shape=_hstack, dtype=items_dtype("tup"))
op(JNP, "vstack", "tup dtype=None", shape=_stacked_with_rank(2, 0), dtype=items_dtype("tup"))
op(JNP, "dstack", "tup dtype=None", shape=_stacked_with_rank(3, 2), dtype=items_dtype("tup"))
op(JNP, "column_stack", "tup", shape=_column_stack, dtype=items_dtype("tup"))
array_op(
    JNP,
    "append",
    "arr values axis=None",
    shape=lambda call: _joined([(name, call.shape(name)) for name in ("arr", "values")], call, "axis"),
    dtype=promoted("arr values", to_maybe_weak),
)
array_op(JNP, "delete", "arr obj axis=None", shape=_resized_along_axis)
array_op(JNP, "insert", "arr obj values axis=None", shape=_resized_along_axis)
array_op(JNP, "split", f"{_SPLIT} axis=0", result=_split(True, _given_axis), static=f"{_SECTIONS} axis")
array_op(
    JNP, "array_split", f"{_SPLIT} axis=0", result=_split(False, _given_axis), static=f"{_SECTIONS} axis"
)
array_op(JNP, "vsplit", _SPLIT, result=_split(True, lambda call: 0), static=_SECTIONS)
array_op(
    JNP,
    "hsplit",
    _SPLIT,
    result=_split(True, lambda call: 0 if len(call.dims("ary")) == 1 else 1),
    static=_SECTIONS,
)
array_op(JNP, "unstack", "x * axis=0", result=_unstack)
op(JNP, "r_.__getitem__", "index", shape=_rows)
op(JNP, "c_.__getitem__", "index", shape=_columns)
