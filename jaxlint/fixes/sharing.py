"""Whether rebinding a name does all that an update in place would: no alias or view may miss the change."""

from __future__ import annotations

import ast

from jaxlint.fixes import operations
from jaxlint.fixes.evidence import Evidence
from jaxlint.fixes.imports import builtin_name
from jaxlint.fixes.operations import function_of, method_of
from jaxlint.fixes.syntax import Comprehension, Syntax

_DESCRIBING_ATTRIBUTES = ("shape", "dtype", "ndim", "size", "at", "item", "tolist")
_LOOKING_BUILTINS = ("len", "print", "float", "int", "bool", "abs")
_LOOKING_SYNTAX = ast.BinOp | ast.UnaryOp | ast.Compare | ast.FormattedValue | ast.Slice | ast.Expr


def is_unshared(evidence: Evidence, array: ast.Name, statement: ast.stmt) -> bool:
    """Whether the array was made in this scope, and nothing else can hold it when `statement` runs."""
    syntax = evidence.syntax
    scope = syntax.scope(statement)
    if not all(_binds_new_array(syntax, binding) for binding in syntax.own_bindings(array.id, statement)):
        return False
    horizon = syntax.end(syntax.outermost_loop(statement) or statement)
    for read in syntax.reads(array.id, statement):
        reader = syntax.scope(read)
        while isinstance(reader, Comprehension) and not isinstance(reader, ast.GeneratorExp):
            reader = syntax.scope(reader)
        # An inner function can run at any time, and a compiled one keeps the array that it first saw.
        if reader is not scope or (syntax.start(read) < horizon and _may_be_kept(evidence, read)):
            return False
    return True


def _binds_new_array(syntax: Syntax, binding: ast.AST) -> bool:
    value = syntax.assigned(binding)
    return _is_new(syntax, value) if value else isinstance(syntax.parent(binding), ast.AugAssign)


def _is_new(syntax: Syntax, value: ast.expr) -> bool:
    if (original := _viewed(syntax, value)) is not None:
        return _is_new(syntax, original)
    is_computed = function_of(syntax, value) is not None or method_of(syntax, value) is not None
    return is_computed or isinstance(value, ast.BinOp | ast.UnaryOp | ast.List)


def _viewed(syntax: Syntax, node: ast.AST | None) -> ast.expr | None:
    """The array with which `node` would share its memory in NumPy."""
    match node:
        case ast.Subscript(array):
            return array
        case ast.Attribute(array, name) if name in operations.VIEW_ATTRIBUTES:
            return array
        case ast.Call(_, arguments, keywords):
            may_skip_copy = any(keyword.arg in ("copy", None) for keyword in keywords)
            if called := method_of(syntax, node):
                return called[0] if called[1] in operations.VIEW_METHODS or may_skip_copy else None
            function = function_of(syntax, node)
            if function in operations.VIEW_FUNCTIONS or (function and may_skip_copy):
                return next(iter([*arguments, *(keyword.value for keyword in keywords)]), None)
    return None


def _may_be_kept(evidence: Evidence, value: ast.expr) -> bool:
    """Whether `value`, which is the array or a view of it, can outlive its statement."""
    syntax = evidence.syntax
    parent = syntax.parent(value)
    if isinstance(parent, ast.keyword) or (
        isinstance(parent, ast.Attribute) and method_of(syntax, syntax.parent(parent))
    ):
        parent = syntax.parent(parent)
    match parent:
        case ast.Subscript(ctx=ast.Store()):
            return False
        case ast.Subscript(_, index) if index is value:
            return False
        case ast.expr() if _viewed(syntax, parent) is value:
            return _may_be_kept(evidence, parent)
        case ast.Attribute(attr=name):
            return name not in _DESCRIBING_ATTRIBUTES
        case ast.Call(function):
            is_listed = function_of(syntax, parent) or method_of(syntax, parent)
            return not is_listed and builtin_name(syntax, function) not in _LOOKING_BUILTINS
        case ast.Tuple() | ast.List():
            return _may_be_kept(evidence, parent)
        case ast.Assign([ast.Subscript(target)]) | ast.AugAssign(ast.Subscript(target)):
            return not evidence.is_array(target)  # An array copies what it is given, and a list keeps it.
        case ast.Return():
            return any(isinstance(outer, ast.Try) and outer.finalbody for outer in syntax.ancestors(parent))
    return not isinstance(parent, _LOOKING_SYNTAX | ast.If | ast.While | ast.Assert)
