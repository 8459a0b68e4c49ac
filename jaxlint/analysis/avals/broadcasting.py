"""The ways in which two shapes may have to fit: stretched to each other, stretched one way, or equal."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

from jaxlint.analysis.avals.aval import SCALAR, SOME_AXES, Shape, compare_shapes
from jaxlint.analysis.avals.call import Call, ShapeRule
from jaxlint.analysis.avals.dims import Dim, Verdict, best_known, differ
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.faults import Blamed, Refused

_REMEDY = "Counted from the last axis, sizes must be equal or 1. Transpose, or add an axis with `None`."


def clash(a: Dim, b: Dim) -> bool:
    """Whether two sizes are certain not to broadcast."""
    return differ(a, b) and differ(a, 1) and differ(b, 1)


def broadcast_dims(a: Dim, b: Dim) -> Dim:
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    # A size that may be 1 yields to one that is not.
    fixed = [dim for dim in (a, b) if differ(dim, 1)]
    return best_known(fixed[0], fixed[-1]) if fixed else None


def _merged(a: Shape, b: Shape) -> Shape:
    if a == b:
        return a
    length = max(len(a.dims), len(b.dims))
    padded = [(None if shape.batch else 1,) * (length - len(shape.dims)) + shape.dims for shape in (a, b)]
    batches = {shape.batch if len(shape.dims) == length else SOME_AXES for shape in (a, b) if shape.batch}
    batch = SOME_AXES if len(batches) > 1 else next(iter(batches), None)
    return Shape(tuple(map(broadcast_dims, *padded)), batch)


def broadcast_shapes(shapes: Iterable[tuple[Blamed, Shape]], what: str = "Shapes") -> Shape:
    named = list(shapes)
    for (first, a), (second, b) in combinations(named, 2):
        if a != b and any(map(clash, reversed(a.dims), reversed(b.dims))):
            message = f"{what} {show_shape(a)} and {show_shape(b)} do not broadcast."
            raise Refused("broadcast", message, _REMEDY, first, second)
    result = SCALAR
    for _, shape in named:
        result = shape if result == SCALAR else _merged(result, shape)
    return result


def _warn_of_outer(call: Call, first: Blamed, column: Shape, second: Blamed, row: Shape) -> None:
    if row.dims and row.dims[-1] not in (1, None) and column == Shape((*row.dims, 1), row.batch):
        result = show_shape(_merged(column, row))
        message = f"Shapes {show_shape(column)} and {show_shape(row)} broadcast to {result}."
        call.warn("outer-broadcast", message, "Drop the last axis with `.squeeze(-1)`.", first, second)


def broadcast(names: str) -> ShapeRule:
    """The operands are stretched to one shape. One that is `None` takes no part."""
    parameters = names.split()

    def rule(call: Call) -> Shape:
        shapes = [(name, call.shape(name)) for name in parameters if call[name] is not None]
        for one, other in combinations(shapes, 2):
            _warn_of_outer(call, *one, *other)
            _warn_of_outer(call, *other, *one)
        return broadcast_shapes(shapes)

    return rule


def same(name: str) -> ShapeRule:
    return lambda call: call.shape(name)


def scalar(call: Call) -> Shape:
    return SCALAR


def cannot_stretch(source: Shape, target: Shape) -> bool:
    if target.batch is None and len(source.dims) > len(target.dims):
        return True
    pairs = zip(reversed(source.dims), reversed(target.dims), strict=False)
    return any(differ(have, want) and differ(have, 1) for have, want in pairs)


def require_stretch(name: Blamed, source: Shape, target_name: Blamed, target: Shape) -> Shape:
    """`source` must broadcast to `target`, which does not grow."""
    if cannot_stretch(source, target):
        message = f"Shape {show_shape(source)} does not broadcast to {show_shape(target)}."
        raise Refused("broadcast", message, _REMEDY, name, target_name)
    return target


def require_equal(call: Call, first: Blamed, second: Blamed) -> Shape:
    a, b = call.shape(first), call.shape(second)
    if compare_shapes(a, b) is Verdict.DIFFERENT:
        message = f"Shapes {show_shape(a)} and {show_shape(b)} must be equal."
        raise Refused("size", message, "Nothing is broadcast here: reshape one of them.", first, second)
    return best_shape(a, b)


def best_shape(a: Shape, b: Shape) -> Shape:
    """The most that two descriptions of one shape tell."""
    if a.batch or b.batch:
        return b if a.batch and (not b.batch or len(b.dims) > len(a.dims)) else a
    return Shape(tuple(map(best_known, a.dims, b.dims)))


def require_contraction(call: Call, first: Blamed, a: Dim, second: Blamed, b: Dim) -> None:
    """Two operands' axes, of sizes `a` and `b`, are summed over together."""
    if differ(a, b):
        shapes = f"{show_shape(call.shape(first))} and {show_shape(call.shape(second))}"
        message = f"Shapes {shapes} differ in the axes that are contracted."
        raise Refused("contraction", message, "Transpose or swap the operands.", first, second)
