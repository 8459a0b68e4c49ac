"""One spelling for all the ways in which a formatter may write a piece of code."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from jaxlint.source.text import SourceFile, UnreadableSourceError

_HEADER = re.compile(r"(?:async|class|def|elif|for|if|match|while|with)\b")
_LONGEST_HEADER = 200


def normal_spelling(code: str, following: Iterable[str] = ()) -> str:
    """An expression or a statement as `ast` writes it, with no comments; anything else as it is.

    Of a compound statement only the header is given, which may go on in the `following` lines.
    """
    if code.lstrip()[:1] in ("", "#"):
        return code
    for text in _completions(code, following):
        try:
            return _written(SourceFile(Path(), text).tree.body[0])
        except (UnreadableSourceError, RecursionError, ValueError, IndexError):
            continue
    return code


def _completions(code: str, following: Iterable[str]) -> Iterator[str]:
    """The programs that `code` may be the heart of."""
    yield f"({code}\n)"
    yield code
    if _HEADER.match(code):
        header = code.removeprefix("el")
        for line in ("", *islice(following, _LONGEST_HEADER)):
            header += f"\n{line}" if line else ""
            yield header
            yield header + ("\n case _: pass" if code.startswith("match") else "\n pass")


def _written(statement: ast.stmt) -> str:
    for node in ast.walk(statement):
        if isinstance(node, ast.Constant):
            node.kind = None  # The prefix `u`.
    return ast.unparse(statement.value if isinstance(statement, ast.Expr) else statement).partition("\n")[0]
