"""The code that findings point at, and an identity for a finding that survives moved lines."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from jaxlint.findings import Finding
from jaxlint.report.places import repository_path
from jaxlint.report.spelling import normal_spelling
from jaxlint.source.disk import is_notebook, read_source_bytes
from jaxlint.source.notebook import Notebook
from jaxlint.source.text import SourceFile, UnreadableSourceError

_MAX_LENGTH = 100
_DEFINITION = re.compile(r"(?:async\s+)?(?:def|class)\s+(\w+)")
# What a formatter adds or takes away.
_LAYOUT = re.compile(r"\s+|,\s*(?=[)\]}])|\\\s")


class Excerpts:
    """Reads a file once for a run of findings in it. `contents` holds the files that are not on disk."""

    def __init__(self, contents: Mapping[Path, bytes]) -> None:
        self._contents = contents
        self._path: Path | None = None
        self._cells: list[list[str]] = []

    def lines(self, finding: Finding) -> list[str]:
        """The lines of the finding's file or cell; none if it cannot be read."""
        if finding.path != self._path:
            self._path, self._cells = finding.path, self._read(finding.path)
        index = (finding.cell or 1) - 1
        is_there = 0 <= index < len(self._cells) and is_notebook(finding.path) == bool(finding.cell)
        return self._cells[index] if is_there else []

    def marked(self, finding: Finding) -> str:
        """The code within the finding's span, on one line."""
        return _shortened(self._span(finding))

    def normalised(self, finding: Finding) -> str:
        """The same in a spelling that neither a formatter nor an edited comment changes."""
        return _shortened(normal_spelling(self._span(finding), self.lines(finding)[finding.end_line :]))

    def scope(self, finding: Finding) -> str:
        """The dotted name of the enclosing definitions, judged by indentation alone."""
        names: list[str] = []
        margin = None
        for line in reversed(self.lines(finding)[: finding.line]):
            text = line.lstrip()
            indent = len(line) - len(text)
            if text[:1] not in ("", "#", ")") and (margin is None or indent < margin):
                margin = indent
                if definition := _DEFINITION.match(text):
                    names.append(definition[1])
                if not margin:
                    break
        return ".".join(reversed(names))

    def _span(self, finding: Finding) -> str:
        lines = self.lines(finding)[finding.line - 1 : finding.end_line]
        if lines:
            lines[-1] = lines[-1][: finding.end_column - 1]
            lines[0] = lines[0][finding.column - 1 :]
        return "\n".join(lines)

    def _read(self, path: Path) -> list[list[str]]:
        try:
            data = self._contents[path] if path in self._contents else read_source_bytes(path)
            if is_notebook(path):
                return Notebook.parse(path, data).cells
            return [SourceFile.decode(path, data).lines]
        except UnreadableSourceError:
            return []


def _shortened(code: str) -> str:
    return " ".join(code.split())[: 2 * _MAX_LENGTH]


def normalised(excerpt: str) -> str:
    """An excerpt that was stored as written, in the normal spelling unless it was cut short."""
    return normal_spelling(excerpt) if len(excerpt) < 2 * _MAX_LENGTH else excerpt


def essence(code: str) -> str:
    """The start of a piece of code, without its layout and its choice of quotes."""
    return _LAYOUT.sub("", code).replace("'", '"')[:_MAX_LENGTH]


def fingerprints(findings: Iterable[Finding], excerpts: Excerpts) -> Iterator[str]:
    """One for each finding, all different, and free of line numbers."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        path = repository_path(finding.path)
        identity = (path, finding.code, excerpts.scope(finding), essence(excerpts.marked(finding)))
        seen[identity] += 1
        yield hashlib.sha256(ascii((identity, seen[identity])).encode()).hexdigest()[:32]
