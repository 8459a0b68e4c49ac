"""The only mutable things that the interpreter knows: objects' slots and scopes' variables."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jaxlint.analysis.values.modules import Module

# Cells of an imported module outlive every check.
PERMANENT = 0
next_serial = itertools.count(1).__next__


class Cell:
    """An identity with slots. Serials give the order of birth. Change slots through a `Heap` only."""

    __slots__ = ("serial", "slots")

    def __init__(self) -> None:
        self.serial = next_serial()
        self.slots: dict[Hashable, Any] = {}


class Scope(Cell):
    """The variables of a module, a class body or one call."""

    __slots__ = ("is_class", "module", "parent")

    def __init__(self, module: Module, parent: Scope | None, is_class: bool = False) -> None:
        self.serial = next_serial()
        self.slots = {}
        self.module = module
        self.parent = parent
        self.is_class = is_class
