"""Changes to a text. Lines and columns count from 1, in code points, as in findings."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Position(NamedTuple):
    line: int
    column: int

    def right(self, columns: int) -> Position:
        return Position(self.line, self.column + columns)


@dataclass(frozen=True, slots=True, order=True)
class Edit:
    """Puts `text` in place of what lies from `start` up to `end`. A `\\n` in it is the file's line end."""

    start: Position
    end: Position
    text: str
    # In a notebook, the cell within which the lines count; otherwise 0.
    cell: int = 0

    @classmethod
    def insert(cls, position: Position, text: str) -> Edit:
        return cls(position, position, text)

    def touches(self, other: Edit) -> bool:
        return self.cell == other.cell and self.start <= other.end and other.start <= self.end


@dataclass(frozen=True, slots=True)
class Fix:
    """The remedy for one finding. One that is not `safe` can change what a working program does."""

    title: str
    safe: bool
    edits: tuple[Edit, ...]
    # Kept apart from `edits` because many fixes may ask for the same one.
    new_import: Edit | None = None

    @property
    def all_edits(self) -> list[Edit]:
        return combine([self])[1]


def combine(fixes: Iterable[Fix]) -> tuple[list[Fix], list[Edit]]:
    """The fixes that can be made together, and their edits. The rest must wait for a fresh analysis."""
    chosen: list[Fix] = []
    edits: list[Edit] = []
    # Several findings can share one fix, which is then made once.
    is_made: dict[int, tuple[Fix, bool]] = {}
    for fix in fixes:
        if id(fix) not in is_made:
            fits = not any(_touches_any(edit, edits) for edit in fix.edits)
            is_made[id(fix)] = fix, fits
            for edit in fix.edits if fits else ():
                bisect.insort(edits, edit, key=_place)
        if is_made[id(fix)][1]:
            chosen.append(fix)
    imports = sorted({fix.new_import for fix in chosen if fix.new_import})
    # The sort is stable, so an import goes before anything else that is inserted at its place.
    return chosen, sorted([*imports, *edits], key=_place)


def _place(edit: Edit) -> tuple[int, Position, Position]:
    return edit.cell, edit.start, edit.end


def _touches_any(edit: Edit, ordered: list[Edit]) -> bool:
    index = bisect.bisect(ordered, _place(edit), key=_place)
    return any(edit.touches(neighbour) for neighbour in ordered[max(index - 1, 0) : index + 1])


def split_lines(text: str) -> list[str]:
    """Lines with their ends, broken only where Python's parser breaks them."""
    return _LINE.findall(text)


def line_end(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """`edits` are in order and do not overlap."""
    lines = split_lines(text)
    starts = [0, *itertools.accumulate(map(len, lines))]
    pieces = []
    done = 0
    for edit in edits:
        pieces.append(text[done : starts[edit.start.line - 1] + edit.start.column - 1])
        # A file can mix line ends, so a new line ends as the nearest one does.
        newline = line_end("".join(reversed(lines[max(edit.start.line - 2, 0) : edit.start.line])))
        pieces.append(edit.text.replace("\n", newline))
        done = starts[edit.end.line - 1] + edit.end.column - 1
    return "".join([*pieces, text[done:]])
