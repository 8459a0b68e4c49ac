"""Reading and binding names."""

from __future__ import annotations

import ast
import builtins

from jaxlint.analysis.interpreter.dispatch import evaluate, expression, statement
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.values.base import TEXT, UNKNOWN, Const, Value, external, named
from jaxlint.analysis.values.cells import PERMANENT, Scope
from jaxlint.analysis.values.modules import Module
from jaxlint.analysis.values.sites import Node, Site

_BUILTINS: dict[str, Value] = {
    name: external(f"builtins.{name}") for name in vars(builtins) if name[0] != "_"
}
_BUILTINS.update(__file__=TEXT, Ellipsis=Const(...))


@expression(ast.Name)
def load(node: ast.Name, frame: Frame) -> Value:
    value: Value | None = frame.variables.get(node.id)
    if value is None:
        value = lookup(node.id, frame, node)
    if frame.run.observed is not None:
        frame.run.observed(frame, node, value)
    return value


def lookup(name: str, frame: Frame, node: Node) -> Value:
    """The value of a name that is not local."""
    module = frame.module
    scope = frame.scope.parent
    while scope is not None and scope.parent is not None:
        if name in scope.slots and (not scope.is_class or name == "__class__"):
            return _read(scope, name, frame, node)
        scope = scope.parent
    value = module.constants.get(name) or global_value(name, module, frame, node)
    if value is None:
        # That it is unbound is a fact on which a summary depends.
        scope = frame.scope.parent
        while scope is not None and scope.serial != PERMANENT:
            frame.heap.read(scope, name)
            scope = scope.parent
    return value or UNKNOWN


def _read(scope: Scope, name: str, frame: Frame, node: Node) -> Value:
    is_fixed = scope.serial == PERMANENT and name not in scope.module.volatile
    value: Value = scope.slots[name] if is_fixed else frame.heap.read_at(scope, name, frame.source, node)
    return value


def global_value(name: str, module: Module, frame: Frame, node: Node) -> Value | None:
    scope = module.scope
    if name in module.volatile and name not in module.imports:
        held: Value | None = frame.heap.read_at(scope, name, frame.source, node)
        return held
    if name in scope.slots:
        value = _read(scope, name, frame, node)
        if scope.serial == PERMANENT:
            module.constants[name] = value
        return value
    interpreter = frame.run.interpreter
    found: Value | None
    if name in module.imports:
        found = interpreter.imported(module.imports[name], module)
    elif name == "__name__":
        found = Const(module.name)
    else:
        found = (module.star_imports and interpreter.star_imported(name, module)) or _BUILTINS.get(name)
    if found is not None:
        module.constants[name] = found
    return found


def store(name: str, value: Value, frame: Frame, node: Node) -> None:
    value = named(value)
    if frame.outer_names and name in frame.outer_names:
        frame.heap.write(frame.outer_names[name], name, value, Site(frame.source, node))
        return
    variables = frame.variables
    frame.heap.trail.append((frame.scope, name, variables.get(name), None))
    variables[name] = value
    if frame.definition is None:
        frame.module.constants.pop(name, None)


@expression(ast.NamedExpr)
def _named_expression(node: ast.NamedExpr, frame: Frame) -> Value:
    value = named(evaluate(node.value, frame))
    store(node.target.id, value, frame, node)
    return value


@statement(ast.Global, ast.Nonlocal)
def _declare(node: ast.Global | ast.Nonlocal, frame: Frame) -> bool:
    if frame.definition is None:
        return True
    declared = dict(frame.outer_names)
    for name in node.names:
        scope = frame.module.scope if isinstance(node, ast.Global) else _enclosing(name, frame)
        if scope is not None and name in frame.module.volatile:
            declared[name] = scope
    frame.outer_names = declared
    return True


def _enclosing(name: str, frame: Frame) -> Scope | None:
    scope = frame.scope.parent
    while scope is not None and scope.parent is not None:
        if not scope.is_class and frame.heap.read(scope, name) is not None:
            return scope
        scope = scope.parent
    return None
