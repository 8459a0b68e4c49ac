"""From a node's type to the function that evaluates it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from jaxlint.analysis.machine.frame import BudgetError, Frame
from jaxlint.analysis.values.base import UNKNOWN, Value

Evaluator = TypeVar("Evaluator", bound=Callable[[Any, Frame], Value])
# Returns whether control goes on to the next statement.
Executor = TypeVar("Executor", bound=Callable[[Any, Frame], bool])


def _evaluate_parts(node: ast.expr, frame: Frame) -> Value:
    """Syntax that has no evaluator, such as a t-string, may still hold faulty expressions."""
    for part in ast.iter_child_nodes(node):
        if isinstance(part, ast.expr):
            evaluate(part, frame)
    return UNKNOWN


EXPRESSIONS: dict[type, Callable[[Any, Frame], Value]] = defaultdict(lambda: _evaluate_parts)
STATEMENTS: dict[type, Callable[[Any, Frame], bool]] = defaultdict(lambda: lambda node, frame: True)


def expression(*kinds: type[ast.expr]) -> Callable[[Evaluator], Evaluator]:
    def register(function: Evaluator) -> Evaluator:
        EXPRESSIONS.update(dict.fromkeys(kinds, function))
        return function

    return register


def statement(*kinds: type[ast.stmt]) -> Callable[[Executor], Executor]:
    def register(function: Executor) -> Executor:
        STATEMENTS.update(dict.fromkeys(kinds, function))
        return function

    return register


def evaluate(node: ast.expr, frame: Frame) -> Value:
    return EXPRESSIONS[type(node)](node, frame)


def execute(body: list[ast.stmt], frame: Frame) -> bool:
    """Run a block. False if no path reaches its end."""
    run = frame.run
    run.steps_left -= len(body)
    if run.steps_left < 0:
        raise BudgetError
    goes_on = True
    for node in body:
        if not STATEMENTS[type(node)](node, frame):
            # At the top level, what follows a `raise` or an endless loop runs once the user has dealt with
            # it.
            if frame.definition is not None or frame.loop is not None:
                return False
            goes_on = False
    return goes_on
