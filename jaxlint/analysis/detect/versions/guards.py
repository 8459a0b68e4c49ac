"""Whether code allows for a name being absent, or never evaluates it."""

from __future__ import annotations

import ast
import re

from jaxlint.analysis.detect.versions.names import Names

_CAUGHT = re.compile(r"(Import|ModuleNotFound|Attribute|Type)Error|\b(Base)?Exception\b")
# In the names of a test: `hasattr`, `jax.__version__`, `JAX_GE_0_5`, `is_old_flax`...
_ASKS_VERSION = re.compile(
    r"^(hasattr|getattr|dir|find_spec|signature|TYPE_CHECKING)$|JAX|FLAX|OPTAX"
    r"|(?i:(?<!con)version|(old|new|legacy|has)\w*(jax|flax|optax)|(jax|flax|optax)_?(\d|[gl][et]_|old|new))"
)
_EXPECTS_FAILURE = re.compile(r"suppress|[Rr]aises|[Ww]arns|deprecated_call|xfail")


def is_guarded(names: Names, node: ast.AST) -> bool:
    inner = node
    for outer in names.ancestors(node):
        if _guards(names, outer, inner) or _is_left_earlier(names, outer, inner):
            return True
        inner = outer
    return False


def _guards(names: Names, outer: ast.AST, inner: ast.AST) -> bool:
    match outer:
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
            return any(h.type is None or _mentions(h.type, _CAUGHT) for h in handlers)
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.Match(test):
            return _asks_version(names, test)
        case ast.BoolOp(_, values):
            return any(_asks_version(names, value) for value in values if value is not inner)
        case ast.With(items):
            return any(_mentions(item.context_expr, _EXPECTS_FAILURE) for item in items)
        case ast.arg() | ast.AnnAssign() if inner is outer.annotation:
            is_local = isinstance(outer, ast.AnnAssign) and any(
                isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef) for scope in names.ancestors(outer)
            )
            return is_local or _postpones_annotations(names.tree)
        case ast.FunctionDef() | ast.AsyncFunctionDef() if inner is outer.returns:
            return _postpones_annotations(names.tree)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            decorators = (decorator for decorator in outer.decorator_list if decorator is not inner)
            return any(_mentions(d, _ASKS_VERSION) or _mentions(d, _EXPECTS_FAILURE) for d in decorators)
    return False


def _is_left_earlier(names: Names, outer: ast.AST, inner: ast.AST) -> bool:
    """Whether an earlier statement of the block leaves it on other releases."""
    if not isinstance(inner, ast.stmt):
        return False
    block: list[ast.stmt] = next(
        (part for field in ("body", "orelse") if inner in (part := getattr(outer, field, []))), []
    )
    return any(
        isinstance(earlier, ast.If | ast.Try | ast.With)
        and _leaves(earlier.body[-1])
        and _guards(names, earlier, inner)
        for earlier in block
        if earlier.lineno < inner.lineno
    )


def _leaves(statement: ast.stmt) -> bool:
    is_skip = isinstance(statement, ast.Expr) and _mentions(statement, re.compile("^skip"))
    return is_skip or isinstance(statement, ast.Return | ast.Continue | ast.Raise)


def _asks_version(names: Names, test: ast.expr) -> bool:
    """Directly, or through a flag that such a question or a `try` has set."""
    flags = (node for node in ast.walk(test) if isinstance(node, ast.Name))
    assignments = (names.parents[binding] for flag in flags for binding in names.bindings(flag))
    return _mentions(test, _ASKS_VERSION) or any(
        isinstance(assignment, ast.Assign | ast.AnnAssign)
        and (
            _mentions(assignment, _ASKS_VERSION)
            or isinstance(holder := names.parents[assignment], ast.ExceptHandler | ast.Try)
            or (isinstance(holder, ast.If) and _mentions(holder.test, _ASKS_VERSION))
        )
        for assignment in assignments
    )


def _mentions(root: ast.AST, pattern: re.Pattern[str]) -> bool:
    return any(
        pattern.search(node.id if isinstance(node, ast.Name) else node.attr)
        for node in ast.walk(root)
        if isinstance(node, ast.Name | ast.Attribute)
    )


def _postpones_annotations(tree: ast.Module) -> bool:
    imports = (node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return any(alias.name == "annotations" for node in imports for alias in node.names)
