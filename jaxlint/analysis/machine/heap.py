"""Reads and writes of cells, logged so that a branch can be undone and a call summarised."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from jaxlint.analysis.values.base import Const, Data
from jaxlint.analysis.values.cells import PERMANENT, Cell, next_serial
from jaxlint.analysis.values.sites import Node, Site
from jaxlint.source.text import SourceFile

Address = tuple[Cell, Hashable]
# For each address: a value, and where the user's code read or wrote it.
Accesses = dict[Address, tuple[Any, Site | None]]

# A slot that no code writes: it reads as the names of the attributes that are set.
NAMES = ("names",)


class Mark:
    """A moment: the length of the trail, and the serial of the next cell."""

    __slots__ = ("length", "serial")

    def __init__(self, length: int, serial: int) -> None:
        self.length = length
        self.serial = serial


def peek(cell: Cell, slot: Hashable) -> Any:
    """The content of a slot, unlogged. An object's unwritten attribute gets an identity of its own."""
    value = cell.slots.get(slot)
    if value is None and type(cell) is Cell:
        if type(slot) is str:
            attribute = Cell()
            attribute.serial = cell.serial
            value = cell.slots[slot] = Data("unset", None, attribute)
        elif slot is NAMES:
            names = [
                name for name, held in cell.slots.items() if isinstance(name, str) and not is_unset(held)
            ]
            return Const(tuple(sorted(names)))
    return value


def is_unset(value: object) -> bool:
    return type(value) is Data and value.kind == "unset"


class Heap:
    __slots__ = ("horizon", "reads", "trail")

    def __init__(self) -> None:
        # Each write: cell, slot, what it replaced, and where.
        self.trail: list[tuple[Cell, Hashable, Any, Site | None]] = []
        # What cells older than `horizon` held when the running call first looked at them.
        self.reads: Accesses = {}
        self.horizon = 0

    def mark(self) -> Mark:
        return Mark(len(self.trail), next_serial())

    def read(self, cell: Cell, slot: Hashable) -> Any:
        value = cell.slots.get(slot) or peek(cell, slot)
        if cell.serial < self.horizon:
            self.reads.setdefault((cell, slot), (value, None))
        return value

    def read_at(self, cell: Cell, slot: Hashable, source: SourceFile, node: Node) -> Any:
        """A read that the user's code makes."""
        value = cell.slots.get(slot) or peek(cell, slot)
        if cell.serial < self.horizon and (cell, slot) not in self.reads:
            self.reads[cell, slot] = value, Site(source, node)
        return value

    def write(self, cell: Cell, slot: Hashable, value: Any, site: Site | None = None) -> None:
        if cell.serial < self.horizon:
            if type(cell) is Cell and type(slot) is str and (cell, NAMES) not in self.reads:
                self.read(cell, NAMES)
            self.read(cell, slot)
        self.trail.append((cell, slot, cell.slots.get(slot), site))
        _put(cell, slot, value)

    def start_log(self, mark: Mark) -> tuple[Accesses, int]:
        """Log reads of the cells that are older than `mark`, until `end_log` is given the result."""
        outer = self.reads, self.horizon
        self.reads, self.horizon = {}, mark.serial
        return outer

    def end_log(self, outer: tuple[Accesses, int]) -> Accesses:
        reads = self.reads
        self.reads, self.horizon = outer
        for address, read in reads.items():
            if address[0].serial < self.horizon:
                self.reads.setdefault(address, read)
        return reads

    def changes(self, mark: Mark, younger_too: bool = False) -> Accesses:
        """What was written since `mark` to the cells that existed then."""
        found: Accesses = {}
        for cell, slot, _, site in self.trail[mark.length :]:
            if cell.serial < mark.serial or younger_too:
                found[cell, slot] = cell.slots.get(slot), site
        return found

    def undo(self, mark: Mark) -> None:
        """Restore the cells that existed at `mark`. Younger ones keep their state: a result may hold them."""
        trail, length, serial = self.trail, mark.length, mark.serial
        while len(trail) > length:
            cell, slot, old, _ = trail.pop()
            if cell.serial < serial:
                _put(cell, slot, old)

    def forget_younger(self, mark: Mark) -> None:
        """Drop the writes that no undo can need."""
        self.trail[mark.length :] = [
            write for write in self.trail[mark.length :] if write[0].serial < mark.serial
        ]

    def suspend(self) -> list[tuple[Cell, Hashable, Any]]:
        """Take back what was written to imported modules, until `resume` is given the result."""
        saved = []
        for cell, slot, old, _ in reversed(self.trail):
            if cell.serial == PERMANENT:
                saved.append((cell, slot, cell.slots.get(slot)))
                _put(cell, slot, old)
        return saved

    def resume(self, saved: list[tuple[Cell, Hashable, Any]]) -> None:
        for cell, slot, value in reversed(saved):
            _put(cell, slot, value)


def _put(cell: Cell, slot: Hashable, value: Any) -> None:
    if value is None:
        cell.slots.pop(slot, None)
    else:
        cell.slots[slot] = value
