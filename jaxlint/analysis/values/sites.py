"""Places in source code."""

from __future__ import annotations

import ast
from typing import NamedTuple

from jaxlint.source.text import SourceFile

Node = ast.expr | ast.stmt | ast.arg | ast.alias | ast.keyword

_LONGEST_QUOTE = 48


class Site(NamedTuple):
    source: SourceFile
    node: Node

    @property
    def text(self) -> str:
        return quote(self.node)

    def at(self, node: Node) -> Site:
        return Site(self.source, node)


def quote(node: Node) -> str:
    """Code as a message shows it: on one line, and short."""
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.name
    text = ast.unparse(node).partition("\n")[0]
    if len(text) <= _LONGEST_QUOTE:
        return text
    if isinstance(node, ast.Call):
        return f"{quote(node.func)}(...)"
    return text[: _LONGEST_QUOTE - 3] + "..."


def encloses(outer: Node, inner: Node) -> bool:
    """Whether `inner`, from the same file, starts on one of the lines of `outer`."""
    return outer.lineno <= inner.lineno <= (outer.end_lineno or outer.lineno)


def root_name(node: ast.expr) -> str | None:
    """The `a` of `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`, `c[0]` or `a.c()`; otherwise empty."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""
