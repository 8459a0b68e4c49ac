"""The sizes of arrays that are made with constant shapes."""

from __future__ import annotations

from jaxlint.analysis.machine.containers import items_of
from jaxlint.analysis.machine.heap import Heap
from jaxlint.analysis.values.base import Const, List, Tuple, Value, constant
from jaxlint.analysis.values.facts import Shape


def shape_fact(shape: Value | None, heap: Heap) -> Shape | None:
    """From an argument that gives a shape."""
    if isinstance(shape, Const):
        shape = Tuple((shape,))
    if not isinstance(shape, Tuple | List) or (sequence := items_of(shape, heap)).rest is not None:
        return None
    sizes = tuple(
        size if (size := constant(item, int)) is not None and size > 0 else None for item in sequence.items
    )
    return Shape(sizes) if any(sizes) else None


def literal_shape(contents: Value | None, heap: Heap) -> Shape | None:
    """From a list of numbers."""
    if not isinstance(contents, Tuple | List):
        return None
    sequence = items_of(contents, heap)
    if sequence.rest is None and sequence.items and all(isinstance(item, Const) for item in sequence.items):
        return Shape((len(sequence.items),))
    return None


def holds_booleans(contents: Value, heap: Heap) -> bool:
    items = items_of(contents, heap).items if isinstance(contents, Tuple | List) else ()
    return bool(items) and all(constant(item, bool) is not None for item in items)
