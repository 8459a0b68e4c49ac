"""Whether the absence of a finding shows that the fault is mended."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from jaxlint.project.checker import Checker, Options
from jaxlint.rules.catalogue import find_rule
from jaxlint.source.disk import read_source_bytes
from jaxlint.source.text import SourceFile, UnreadableSourceError


class Judged:
    """What a run has judged. A file that is asked about is checked again, since the cache does not say."""

    def __init__(self, options: Options, checked: Collection[Path], contents: Mapping[Path, bytes]) -> None:
        self.checked = checked
        self._checker = Checker(options)
        self._contents = contents
        self._is_complete = functools.cache(self._check_again)
        self._is_broken = functools.cache(_is_broken_module)

    def covers(self, path: Path, code: str) -> bool:
        """Whether a rule was on in one of the `checked` files, and saw all of it and of its imports."""
        is_on = find_rule(code) is not None and self._checker.is_selected(path, code)
        return is_on and self._is_complete(path)

    def _check_again(self, path: Path) -> bool:
        report = self._checker.check(path, self._contents.get(path))
        return report.complete and not any(map(self._is_broken, report.dependencies))


def _is_broken_module(path: Path) -> bool:
    # A `setup.py` is among the dependencies because it marks the top of a project.
    if path.suffix != ".py" or path.name == "setup.py" or not os.path.lexists(path):
        return False
    try:
        _ = SourceFile.decode(path, read_source_bytes(path)).tree
    except UnreadableSourceError:
        return True
    return False
