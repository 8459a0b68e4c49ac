"""Reading and parsing one Python source file."""

from __future__ import annotations

import ast
import codecs
import re
import sys
import tokenize
import warnings
from functools import cached_property
from pathlib import Path

_LINE_END = re.compile(r"\r\n|\r|\n")


class UnreadableSourceError(Exception):
    """A file cannot be read, decoded or parsed. The message names the cause."""

    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(reason)
        self.line = line
        self.column = column


def declared_encoding(data: bytes) -> str:
    """Unlike Python itself, `tokenize` wants `\\n` line ends and valid UTF-8 in the first two lines."""
    head = (line.decode(errors="ignore").encode() for line in re.split(rb"\r\n|\r|\n", data, maxsplit=2))
    return tokenize.detect_encoding(head.__next__)[0]


_CELL_MARKER = re.compile(r"# ?%%")


class SourceFile:
    """Python text and its syntax tree. `path` is absolute and need not exist."""

    def __init__(self, path: Path, text: str, displayed_lines: frozenset[int] = frozenset()) -> None:
        self.path = path
        self.text = text.removeprefix("\ufeff")
        # First lines of the expression statements whose value a notebook shows, and so does not discard.
        self._displayed_lines = displayed_lines

    def displays(self, statement: ast.stmt) -> bool:
        """Whether a statement ends a cell: of a notebook, or of a script that `# %%` lines divide."""
        if statement.lineno in self._displayed_lines:
            return True
        following = (self.lines[index] for index in range(statement.end_lineno or 0, len(self.lines)))
        marker = next(filter(None, map(str.strip, following)), "")
        return _CELL_MARKER.match(marker) is not None

    @classmethod
    def read(cls, path: Path) -> SourceFile:
        try:
            return cls.decode(path, path.read_bytes())
        except OSError as error:
            raise UnreadableSourceError(f"cannot read the file: {error.strerror}") from error

    @classmethod
    def decode(cls, path: Path, data: bytes) -> SourceFile:
        """Decode as Python does: by BOM or coding cookie, otherwise as UTF-8."""
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UnreadableSourceError(
                "cannot decode the file: Python does not read UTF-16; save it as UTF-8"
            )
        try:
            return cls(path, data.decode(declared_encoding(data)))
        except UnicodeDecodeError as error:
            reason = f"it is not valid {error.encoding}; save it as UTF-8 or add a coding comment"
            line = len(error.object[: error.start + 1].splitlines())
            raise UnreadableSourceError(f"cannot decode the file: {reason}", line) from error
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise UnreadableSourceError(f"cannot decode the file: {error}") from error

    @cached_property
    def tree(self) -> ast.Module:
        """The syntax tree. Raises `UnreadableSourceError` if the text does not parse."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(self.text)
        except SyntaxError as error:
            python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
            reason = f"{python} cannot parse the file: {error.msg}"
            raise UnreadableSourceError(reason, error.lineno or 1, error.offset or 1) from error
        except ValueError as error:
            raise UnreadableSourceError(f"cannot parse the file: {error}") from error
        except (RecursionError, MemoryError) as error:
            raise UnreadableSourceError("cannot parse the file: it is nested too deeply") from error

    def forget_tree(self) -> None:
        """Free the syntax tree, which is far larger than the text. Its nodes must not be used again."""
        tree = vars(self).pop("tree", None)
        # Garbage in cycles may hold a function's or a class's node for long, so those are emptied.
        pending: list[ast.stmt] = tree.body if tree else []
        while pending:
            node = pending.pop()
            if isinstance(node, ast.ClassDef | ast.FunctionDef):
                pending += node.body if isinstance(node, ast.ClassDef) else ()
                node.body = []

    @cached_property
    def lines(self) -> list[str]:
        """Lines as the parser counts them; `str.splitlines` would also break at form feeds."""
        return _LINE_END.split(self.text) if "\r" in self.text else self.text.split("\n")

    def column(self, line: int, byte_offset: int) -> int:
        """The column, from 1 in code points, of an `ast` offset, which counts UTF-8 bytes."""
        text = self.lines[line - 1]
        if text.isascii():
            return byte_offset + 1
        return len(text.encode(errors="replace")[:byte_offset].decode(errors="ignore")) + 1
