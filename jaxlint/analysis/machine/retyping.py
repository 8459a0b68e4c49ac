"""Changing the types of the arrays in a tree, and nothing else."""

from __future__ import annotations

from collections.abc import Callable

from jaxlint.analysis.avals import ANY_ARRAY, ANY_KEY, Aval
from jaxlint.analysis.machine.containers import entries_of, items_of, new_dict, new_list
from jaxlint.analysis.machine.heap import Heap
from jaxlint.analysis.machine.instances import set_attributes
from jaxlint.analysis.values.base import UNKNOWN, Choice, Data, Dict, Entries, List, Tuple, Value
from jaxlint.analysis.values.cells import Cell
from jaxlint.analysis.values.classes import Instance

Retype = Callable[[Aval], Aval]
_DEPTH = 6


def retyped(value: Value, change: Retype, heap: Heap, depth: int = _DEPTH) -> Value:
    """`value` itself if no aval in it changes, and otherwise a copy."""
    if isinstance(value, Data):
        aval = change(value.aval) if isinstance(value.aval, Aval) else value.aval
        return value if aval == value.aval else value.replace(aval=aval)
    if not depth:
        return UNKNOWN

    def each(parts: list[Value | None]) -> list[Value | None] | None:
        changed = [part and retyped(part, change, heap, depth - 1) for part in parts]
        return None if all(new is old for new, old in zip(changed, parts, strict=True)) else changed

    if isinstance(value, Tuple | List):
        sequence = items_of(value, heap)
        if changed := each([*sequence.items, sequence.rest]):
            sequence = Tuple(tuple(filter(None, changed[:-1])), changed[-1])
            return new_list(sequence) if isinstance(value, List) else sequence
    elif isinstance(value, Dict | Entries):
        entries = entries_of(value, heap) if isinstance(value, Dict) else value
        if changed := each([*entries.known.values(), entries.rest]):
            entries = Entries(dict(zip(entries.known, filter(None, changed), strict=False)), changed[-1])
            return new_dict(entries) if isinstance(value, Dict) else entries
    elif isinstance(value, Choice):
        if changed := each([*value.options]):
            return Choice(tuple(filter(None, changed)))
    elif isinstance(value, Instance) and (value.cls.style.is_tree or value.cls.style.is_graph):
        held = set_attributes(value, heap)
        if changed := each([*held.values()]):
            cell = Cell()
            cell.slots.update(value.cell.slots)
            cell.slots.update(zip(held, changed, strict=True))
            return Instance(value.cls, cell, value.origin, value.filtered, value.exact)
    return value


def forget(aval: Aval) -> Aval:
    return ANY_ARRAY


def shape_only(aval: Aval) -> Aval:
    """A key that may be typed or legacy has no one shape."""
    return ANY_ARRAY if aval.dtype == ANY_KEY else Aval(aval.shape)


def untyped(value: Value, heap: Heap) -> Value:
    """`value` with arrays of unknown shape and dtype."""
    return retyped(value, forget, heap)
