"""Simple statements, and leaving a function."""

from __future__ import annotations

import ast

from jaxlint.analysis.interpreter.dispatch import EXPRESSIONS, evaluate, statement
from jaxlint.analysis.machine.frame import Exit, Frame, Path
from jaxlint.analysis.machine.joins import path_since
from jaxlint.analysis.values.base import NONE, Value
from jaxlint.analysis.values.sites import Node


@statement(ast.Expr)
def _expression(node: ast.Expr, frame: Frame) -> bool:
    value = node.value
    if type(value) is ast.Constant:
        return True
    if isinstance(value, ast.Yield) and frame.stops_at_yield:
        leave(NONE if value.value is None else evaluate(value.value, frame), frame, value)
        return False
    frame.statement = node
    EXPRESSIONS[type(value)](value, frame)
    return True


@statement(ast.Return)
def _return(node: ast.Return, frame: Frame) -> bool:
    leave(NONE if node.value is None else evaluate(node.value, frame), frame, node)
    return False


def leave(value: Value, frame: Frame, node: Node) -> None:
    only = not frame.branching and not frame.exits
    frame.exits.append(Exit(value, None if only else exit_path(frame), node))


def exit_path(frame: Frame) -> Path:
    """What the function has written so far. Its variables matter only to a closure."""
    path = path_since(frame.mark, frame.heap, younger_too=True)
    if frame.captured:
        return path
    scope = frame.scope
    return Path(
        {address: write for address, write in path.writes.items() if address[0] is not scope}, path.serial
    )


@statement(ast.Raise)
def _raise(node: ast.Raise, frame: Frame) -> bool:
    return False
