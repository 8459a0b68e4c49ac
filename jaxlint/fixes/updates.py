"""JAX401 and JAX402: make an update with `.at[]`, and keep the array that an update returns."""

from __future__ import annotations

import ast
import re

from jaxlint.findings import Finding
from jaxlint.fixes.edits import Edit, Fix
from jaxlint.fixes.evidence import Evidence
from jaxlint.fixes.imports import builtin_name, imported_name, is_within, spell
from jaxlint.fixes.operations import AT_METHODS, function_of, method_of, number
from jaxlint.fixes.sharing import is_unshared
from jaxlint.fixes.syntax import Function, Syntax
from jaxlint.fixes.transforms import is_in_transformed_function

_METHODS = {"": "set", "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}
_OPERATOR = re.compile(r"\s*(\*\*|[-+*/]?)=[ \t]*")
_COPYING_METHODS = {"replace", "_replace", "sort"}
# The position of the argument of which each function returns a changed copy.
_COPYING_FUNCTIONS = {"dataclasses.replace": 0, "jax.numpy.sort": 0, "equinox.tree_at": 1}
_READ_ONLY_ATTRIBUTES = {"T", "mT", "real", "imag", "flat", "at"}


def fix_item_assignment(evidence: Evidence, finding: Finding) -> Fix | None:
    syntax = evidence.syntax
    target = syntax.spanned(finding)
    if not isinstance(target, ast.Subscript):
        return None
    statement = syntax.parent(target)
    if not isinstance(statement, ast.Assign | ast.AugAssign) or len(getattr(statement, "targets", ())) > 1:
        return None
    array, value = _without_at(target.value), statement.value
    operator = _OPERATOR.match(syntax.rest_of_line(syntax.end(target)))
    if (
        operator is None
        or not _can_rebind(syntax, array, statement)
        or syntax.start(array) != syntax.start(statement)
        or isinstance(target.slice, ast.List | ast.ListComp)  # JAX takes no list as an index.
        or isinstance(value, ast.Yield | ast.YieldFrom)
        or _is_numpy_array(syntax, array)
    ):
        return None
    name, method = syntax.text(array), _METHODS[operator[1]]
    # On a JAX array the statement always raises. On a NumPy array or a list it works, and `.at` would not.
    safe = (
        isinstance(array, ast.Name)
        and evidence.is_array(array)
        and evidence.error_is_fatal(statement)
        and is_unshared(evidence, array, statement)
    )
    if _is_mask_of(array, target.slice):
        is_plain = method == "set" and array is target.value
        return _select(evidence, statement, target, safe) if is_plain else None
    if _is_mask(syntax, target.slice):
        if is_in_transformed_function(syntax, statement):
            return None  # `.at[]` would raise too, and `where` needs to know the mask's shape.
        safe = safe and syntax.scope(statement) is syntax.tree  # A caller may trace a function.

    value_start = syntax.end(target).right(operator.end())
    opening, closing = "(", ")"
    if isinstance(value, ast.Tuple):
        opening, closing = "((", "))"
    elif syntax.rest_of_line(value_start).startswith("(") and syntax.end(value) < syntax.end(statement):
        opening = closing = ""  # The value's own parentheses serve.
    edits = [
        Edit.insert(syntax.end(array), f" = {name}.at" if array is target.value else f" = {name}"),
        Edit(syntax.end(target), value_start, f".{method}{opening}"),
        Edit.insert(syntax.end(statement), closing),
    ]
    if method == "set":
        safe = safe and _order_is_free(syntax, target.slice, value)
    else:
        # With a repeated index, `x[i] += v` adds once in NumPy, and `.add` each time.
        safe = safe and _has_no_repeats(syntax, target.slice)
        # On integers, NumPy rounds the result. JAX rounds the operand, or divides into floats.
        safe = safe and (evidence.is_floating(array) or (method != "divide" and type(number(value)) is int))
    return Fix(f"Use `{name}.at[...].{method}(...)`", safe, tuple(edits))


def fix_discarded_update(evidence: Evidence, finding: Finding) -> Fix | None:
    syntax = evidence.syntax
    call = syntax.spanned(finding)
    if not isinstance(call, ast.Call):
        return None
    statement, original = syntax.parent(call), _updated(syntax, call)
    if (
        not isinstance(statement, ast.Expr)
        or original is call
        or not _can_rebind(syntax, original, statement)
    ):
        return None
    name = syntax.text(original)
    return Fix(f"Assign the result to `{name}`", False, (Edit.insert(syntax.start(statement), f"{name} = "),))


def _select(
    evidence: Evidence, statement: ast.Assign | ast.AugAssign, target: ast.Subscript, safe: bool
) -> Fix | None:
    """`x[x < 0] = 0` becomes a `where`, because `.at[]` takes no traced mask."""
    syntax, value = evidence.syntax, statement.value
    unsigned = value.operand if isinstance(value, ast.UnaryOp) else value
    is_number = isinstance(unsigned, ast.Constant) or imported_name(syntax, unsigned) is not None
    where = spell(syntax, "jax.numpy.where", target)
    if where is None or not is_number or statement.lineno != statement.end_lineno:
        return None
    name = syntax.text(target.value)
    text = f"{name} = {where.text}({syntax.text(target.slice)}, {syntax.text(value)}, {name})"
    # `where` would turn integers into floats, and booleans into integers.
    keeps_dtype = number(value) is not None and evidence.is_floating(target.value)
    edit = Edit(syntax.start(statement), syntax.end(statement), text)
    return Fix(f"Use `{where.text}`", safe and keeps_dtype and where.is_harmless, (edit,), where.new_import)


def _is_numpy_array(syntax: Syntax, array: ast.expr) -> bool:
    """Whether NumPy made the array last. It is then a read-only view, which has no `.at`."""
    if not isinstance(array, ast.Name):
        return False
    names = (binding for binding in syntax.own_bindings(array.id, array) if isinstance(binding, ast.Name))
    latest = max((name for name in names if name.lineno <= array.lineno), key=syntax.start, default=None)
    match latest and syntax.assigned(latest):
        case ast.Call(function):
            called = imported_name(syntax, function)
            return called in ("numpy.asarray", "numpy.asanyarray", "jax.device_get")
    return False


def _order_is_free(syntax: Syntax, index: ast.expr, value: ast.expr) -> bool:
    """`x[i] = v` evaluates `v` first, and `x.at[i].set(v)` last. Neither may affect the other."""
    if _has_effects(syntax, index) or any(isinstance(node, ast.NamedExpr) for node in ast.walk(value)):
        return False
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    numbers = (ast.iter_child_nodes(part) if isinstance(part, ast.Slice) else [part] for part in parts)
    is_fixed = all(_is_counted(syntax, node) for nodes in numbers for node in nodes)
    return is_fixed or not _has_effects(syntax, value)


def _has_effects(syntax: Syntax, expression: ast.expr) -> bool:
    for node in ast.walk(expression):
        if isinstance(node, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom):
            return True
        if isinstance(node, ast.Call) and not function_of(syntax, node) and not method_of(syntax, node):
            is_math = is_within(imported_name(syntax, node.func), "jax.numpy", "math")
            if not is_math and builtin_name(syntax, node.func) not in ("len", "int", "float", "abs"):
                return True
    return False


def _is_mask_of(array: ast.expr, index: ast.expr) -> bool:
    return isinstance(index, ast.Compare) and ast.dump(index.left) == ast.dump(array)


def _is_mask(syntax: Syntax, index: ast.expr) -> bool:
    """Whether an index, or what a name in it was assigned, holds a comparison."""
    names = (node.id for node in ast.walk(index) if isinstance(node, ast.Name))
    assignments = (syntax.parent(binding) for name in names for binding in syntax.own_bindings(name, index))
    values = [index, *(assignment.value for assignment in assignments if isinstance(assignment, ast.Assign))]
    return any(map(_compares, values))


def _compares(node: ast.expr) -> bool:
    match node:
        case ast.Tuple(parts):
            return any(map(_compares, parts))
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            return _compares(left) or _compares(right)
        case ast.UnaryOp(ast.Invert(), operand):
            return _compares(operand)
    return isinstance(node, ast.Compare)


def _without_at(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Attribute) and node.attr == "at" else node


def _updated(syntax: Syntax, node: ast.expr) -> ast.expr:
    """The value that a chain of updates starts from: `x` in `x.at[0].set(1).at[1].add(2)`."""
    while isinstance(node, ast.Call):
        position = _COPYING_FUNCTIONS.get(imported_name(syntax, node.func) or "")
        match node.func:
            case _ if position is not None and position < len(node.args):
                node = node.args[position]
            case ast.Attribute(ast.Subscript(ast.Attribute(array, "at")), method) if method in AT_METHODS:
                node = array
            case ast.Attribute(original, method) if method in _COPYING_METHODS:
                node = original
            case _:
                break
    return node


def _can_rebind(syntax: Syntax, place: ast.expr, statement: ast.stmt) -> bool:
    """Whether `place = ...` can stand at `statement`, and anything would see it."""
    if place.lineno != place.end_lineno or imported_name(syntax, place):
        return False
    if isinstance(place, ast.Name):
        bindings, scope = syntax.own_bindings(place.id, statement), syntax.scope(statement)
        is_local = isinstance(scope, Function) and not any(isinstance(b, ast.stmt) for b in bindings)
        # Rebinding a local that is never read again would turn a loud fault into a silent one.
        return bool(bindings) and (not is_local or _is_read_later(syntax, place.id, statement))
    return (
        isinstance(place, ast.Attribute | ast.Subscript)
        and getattr(place, "attr", None) not in _READ_ONLY_ATTRIBUTES
        and not any(isinstance(node, ast.Call | ast.NamedExpr | ast.Await) for node in ast.walk(place))
    )


def _is_read_later(syntax: Syntax, name: str, statement: ast.stmt) -> bool:
    scope = syntax.scope(statement)
    horizon = syntax.start(syntax.outermost_loop(statement) or statement)
    return any(
        syntax.scope(read) is not scope or syntax.start(read) > horizon
        for read in reversed(syntax.reads(name, statement))
        if not _is_being_updated(syntax, read, name)
    )


def _is_being_updated(syntax: Syntax, read: ast.Name, name: str) -> bool:
    """Whether `read` only serves another update of the same array, which may be lost as well."""
    match syntax.statement(read):
        case ast.Assign([ast.Subscript(array)]) | ast.AugAssign(ast.Subscript(array)):
            updated = _without_at(array)
        case ast.Expr(call):
            updated = _updated(syntax, call)
        case _:
            return False
    return isinstance(updated, ast.Name) and updated.id == name


def _has_no_repeats(syntax: Syntax, index: ast.expr) -> bool:
    """Whether an index is made of slices and of single numbers."""
    if isinstance(index, ast.Tuple):
        return all(isinstance(part, ast.Slice) or _is_counted(syntax, part) for part in index.elts)
    return isinstance(index, ast.Slice) or _is_counted(syntax, index)


def _is_counted(syntax: Syntax, index: ast.AST) -> bool:
    """Whether an index is made of constants and the counters of `range` loops, which no call can change."""
    match index:
        case ast.BinOp(left, _, right):
            return _is_counted(syntax, left) and _is_counted(syntax, right)
        case ast.UnaryOp(_, operand):
            return _is_counted(syntax, operand)
        case ast.Name(name):
            loops = [syntax.parent(binding) for binding in syntax.bindings(name, index)]
            return bool(loops) and all(_counts(syntax, loop) for loop in loops)
    return isinstance(index, ast.Constant)


def _counts(syntax: Syntax, loop: ast.AST | None) -> bool:
    match loop:
        case ast.For(ast.Name(), ast.Call(function)):
            return builtin_name(syntax, function) == "range"
    return False
