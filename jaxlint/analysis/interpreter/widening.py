"""Forgetting the sizes that a loop, or a script, keeps changing. A stale size would give a false finding."""

from __future__ import annotations

from collections.abc import Hashable

from jaxlint.analysis.avals import Size
from jaxlint.analysis.machine.frame import Path
from jaxlint.analysis.machine.heap import Heap, Mark
from jaxlint.analysis.machine.joins import generalised
from jaxlint.analysis.machine.retyping import untyped
from jaxlint.analysis.machine.structure import leaves_of
from jaxlint.analysis.values.base import Const, Data, Entries, Tuple, Value, constant, named
from jaxlint.analysis.values.cells import Cell
from jaxlint.analysis.values.typing import INTEGER


def changed_types(start: Mark, heap: Heap) -> bool:
    """Whether what existed at `start` now has other sizes, so that a further pass may give others again."""
    seen: set[tuple[Cell, Hashable]] = set()
    for cell, slot, old, _ in heap.trail[start.length :]:
        if cell.serial < start.serial and (cell, slot) not in seen:
            seen.add((cell, slot))
            if isinstance(old, Value) and (before := _sizes_in(old, heap)):
                if before != _sizes_in(cell.slots.get(slot) or old, heap):
                    return True
    return False


def _sizes_in(value: Value, heap: Heap) -> list[object]:
    if isinstance(value, Const):
        return [value.value] if type(value.value) is int else []
    if isinstance(value, Data):
        return [] if value.aval is None else [value.aval]
    if isinstance(value, Tuple | Entries):
        parts = value.items if isinstance(value, Tuple) else value.known.values()
        return [size for part in parts for size in _sizes_in(part, heap)]
    return [leaf for leaf in leaves_of(value, heap) if leaf[1] is not None]


def widen(path: Path, heap: Heap) -> Path:
    """The path with no sizes in what it wrote."""
    writes = {
        address: (without_sizes(value, heap) if isinstance(value, Value) else value, site)
        for address, (value, site) in path.writes.items()
    }
    return path._replace(writes=writes)


def without_sizes(value: Value, heap: Heap) -> Value:
    if isinstance(value, Const) and constant(value, int) is not None:
        return named(generalised(value))
    if isinstance(value, Data) and isinstance(value.aval, Size):
        return value.replace(aval=INTEGER)
    if isinstance(value, Tuple):
        return Tuple(
            tuple([without_sizes(item, heap) for item in value.items]),
            value.rest and untyped(value.rest, heap),
        )
    return untyped(value, heap)
