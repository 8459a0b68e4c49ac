"""The places where a file spells something that is in the table."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.analysis.detect.versions.names import Names
from jaxlint.analysis.detect.versions.table import Change, changes

_MAY_USE = frozenset((ast.Import, ast.ImportFrom, ast.Attribute, ast.Call))


class Use(NamedTuple):
    node: ast.alias | ast.Attribute | ast.keyword
    # The rows for the name and for the modules that hold it, the most specific first.
    changes: list[Change]
    # What the node stands for.
    dotted: str


def uses(names: Names) -> Iterator[Use]:
    supplied = set(_supplied(names))
    for node in names.parents:
        for use in _uses_at(names, node) if type(node) in _MAY_USE else ():
            if use.changes and not any(change.name in supplied for change in use.changes):
                yield use


def _prefixes(dotted: str) -> list[str]:
    """The longest first."""
    return [dotted.rsplit(".", cut)[0] for cut in range(dotted.count("."))]


def _rows(kind: str, *names: str) -> list[Change]:
    return [change for name in names if (change := changes().get((name, kind)))]


def _uses_at(names: Names, node: ast.AST) -> Iterator[Use]:
    match node:
        case ast.Import(aliases):
            for alias in aliases:
                rows = _rows("name", *_prefixes(alias.name)) + _rows("module", alias.name)
                yield Use(alias, rows, alias.name)
        case ast.ImportFrom(str(module), aliases, 0):
            for alias in aliases:
                dotted = f"{module}.{alias.name}"
                rows = _rows("import", dotted) + _rows("name", *_prefixes(dotted)) + _rows("module", module)
                yield Use(alias, rows, dotted)
        case ast.Attribute(value, attribute, ast.Load()):
            # Only the step that fails: a module that is gone is reported where it is imported or named.
            owner = names.dotted(value)
            if owner is None and (made_by := names.class_of(value)):
                owner = made_by if made_by.rpartition(".")[2][0].isupper() else None
            if owner:
                yield Use(node, _rows("name", f"{owner}.{attribute}"), f"{owner}.{attribute}")
        case ast.Call(function, _, keywords) if keywords and (called := names.dotted(function)):
            for keyword in keywords:
                yield Use(keyword, _rows("keyword", f"{called}({keyword.arg})"), called)


def _supplied(names: Names) -> Iterator[str | None]:
    """The names that the file puts back itself, as in `jax.tree_map = jax.tree.map`."""
    for node in names.parents:
        match node:
            case ast.Attribute(ctx=ast.Store()):
                yield names.dotted(node)
            case ast.Call(ast.Name("setattr") | ast.Attribute(_, "setattr"), [owner, ast.Constant(name), *_]):
                yield f"{names.dotted(owner)}.{name!s}"
