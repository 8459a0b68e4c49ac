"""Making lists and dicts, and looking inside them."""

from __future__ import annotations

from typing import Any

from jaxlint.analysis.machine.heap import Heap
from jaxlint.analysis.values.base import UNKNOWN, Const, Container, Dict, Entries, List, Tuple, Value
from jaxlint.analysis.values.cells import Cell

CONTENTS = ("contents",)
# Beyond this many items, a container remembers only what they have in common.
LONGEST = 32

ANY_ITEMS = Tuple((), UNKNOWN)
NO_ITEMS = Tuple(())


def new_list(items: Tuple) -> List:
    cell = Cell()
    cell.slots[CONTENTS] = items if items.weight < 256 else ANY_ITEMS
    return List(cell)


def new_dict(entries: Entries) -> Dict:
    cell = Cell()
    cell.slots[CONTENTS] = entries if entries.weight < 256 else Entries({}, UNKNOWN)
    return Dict(cell)


def items_of(value: List | Tuple, heap: Heap) -> Tuple:
    if isinstance(value, Tuple):
        return value
    items = heap.read(value.cell, CONTENTS)
    return items if isinstance(items, Tuple) else ANY_ITEMS


def entries_of(value: Dict, heap: Heap) -> Entries:
    entries = heap.read(value.cell, CONTENTS)
    return entries if isinstance(entries, Entries) else Entries({}, UNKNOWN)


def children(value: Value, heap: Heap) -> list[Value]:
    """What a tuple, list or dict holds; nothing for any other value."""
    held = heap.read(value.cell, CONTENTS) if isinstance(value, Container) else value
    if isinstance(held, Tuple):
        return [*held.items, held.rest] if held.rest else list(held.items)
    if isinstance(held, Entries):
        return [*held.known.values(), held.rest] if held.rest else list(held.known.values())
    return []


def constants_in(value: Value | None, heap: Heap, depth: int = 3) -> list[Any] | None:
    """The constants of a constant or of nested sequences, flattened; None if any is not known."""
    if isinstance(value, Const):
        return [value.value]
    if not isinstance(value, Tuple | List) or not depth:
        return None
    sequence = items_of(value, heap)
    found = [constants_in(item, heap, depth - 1) for item in sequence.items]
    if sequence.rest is not None or None in found:
        return None
    return [item for part in found for item in part or ()]
