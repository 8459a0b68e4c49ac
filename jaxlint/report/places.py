"""How the formats name a place."""

from __future__ import annotations

import os
from pathlib import Path

from jaxlint.findings import Finding, Related
from jaxlint.source.disk import relative


def file_and_line(place: Finding | Related) -> str:
    """`train.py:12`, or `train.ipynb:cell 3:12`."""
    cell = "" if place.cell is None else f":cell {place.cell}"
    return f"{relative(place.path)}{cell}:{place.line}"


def repository_path(path: Path) -> str:
    """As CI services want it: from the top of the git repository that we run in, with links resolved."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")), here)
    return relative(Path(os.path.realpath(path)), top)


def note(related: Related) -> str:
    return f"{related.message} ({file_and_line(related)})"


def file_line(place: Finding | Related) -> int:
    """The line for formats that cannot address a notebook's cell."""
    return place.line if place.cell is None else 1


def message_with_cell(place: Finding | Related) -> str:
    """The message for formats that cannot address a notebook's cell."""
    return place.message if place.cell is None else f"{place.message} (cell {place.cell}, line {place.line})"
