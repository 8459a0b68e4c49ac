"""`jnp.where` that hides the NaN of an operation, but not the NaN of its gradient."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxlint.analysis.detect.programs import starting_function
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import HazardMasked
from jaxlint.analysis.values.base import Const, Data
from jaxlint.analysis.values.modules import Module
from jaxlint.analysis.values.sites import encloses, quote
from jaxlint.analysis.values.syntax import once_for_each_node
from jaxlint.analysis.values.tracing import REVERSED, live

# Functions whose derivative is not finite at zero.
_SINGULAR = frozenset(("log", "log2", "log10", "sqrt", "rsqrt", "cbrt", "reciprocal"))
_DERIVATIVES = {
    "grad",
    "value_and_grad",
    "filter_grad",
    "filter_value_and_grad",
    "hessian",
    "jvp",
    "vjp",
    "linearize",
    "jacfwd",
    "jacrev",
    "jacobian",
}
_HARMLESS = frozenset(("where", "stop_gradient", "maximum", "clip", "select"))


def check_masked_hazards(call: Call) -> None:
    node = call.node
    if not isinstance(node, ast.Call) or len(node.args) != 3 or len(call.args) != 3:
        return
    tested = _compared_with_zero(_defined(node.args[0], call), call)
    if tested is None:
        return
    operand, nonzero_if_true = tested
    chosen = 1 if nonzero_if_true else 2
    if call.frame.module.member_name(node.args[3 - chosen]) == "nan":
        # A value that may be NaN itself is reported, not trained on.
        return
    value = call.args[chosen]
    origin = live(value.origin) if isinstance(value, Data) else None
    differentiated = origin is not None and bool(origin.traits & REVERSED)
    # A quotient is masked so often, on counts and weights that have no gradient, that it needs a
    # grad in sight.
    hazard = next(_hazards(_defined(node.args[chosen], call), ast.dump(operand), differentiated, call), None)
    if hazard is None or _is_kept_from_zero(operand, call):
        return
    if differentiated or _may_be_differentiated(call.frame.module):
        call.emit(HazardMasked(call.site, call.frame.site(hazard), quote(operand)))


def _may_be_differentiated(module: Module) -> bool:
    """A library's function may be; a whole program that takes no derivative is not."""
    is_program = module.main_guard is not None or starting_function(module) is not None
    return not is_program or not _DERIVATIVES.isdisjoint(module.member_names)


def _is_kept_from_zero(operand: ast.expr, call: Call) -> bool:
    if not isinstance(operand, ast.Name) or call.frame.definition is None:
        return False
    call.frame.pay_for_search()
    return any(
        node.lineno < call.node.lineno
        and getattr(node.targets[0], "id", "") == operand.id
        and call.frame.module.member_name(node.value) in ("maximum", "clip", "where", "exp")
        and not any(
            isinstance(part, ast.Constant) and part.value == 0 for part in getattr(node.value, "args", ())[1:]
        )
        for node in _assignments_in(call.frame.definition.node)
    )


@once_for_each_node
def _assignments_in(function: ast.AST) -> list[ast.Assign]:
    return [node for node in ast.walk(function) if isinstance(node, ast.Assign)]


def _defined(node: ast.expr, call: Call) -> ast.expr:
    """For a variable that is assigned just once, from variables that are not reassigned, its expression."""
    definition = call.frame.definition
    if not isinstance(node, ast.Name) or definition is None or isinstance(definition.node, ast.Lambda):
        return node
    body = definition.node.body
    assignments = [
        s for s in body if isinstance(s, ast.Assign) and getattr(s.targets[0], "id", "") == node.id
    ]
    if len(assignments) != 1:
        return node
    value = assignments[0].value
    if not isinstance(value, ast.Compare | ast.Call | ast.BinOp):
        return node
    inputs = {node.id, *(name.id for name in ast.walk(value) if isinstance(name, ast.Name))}
    between = (s for s in body if assignments[0].lineno < s.lineno < node.lineno and not encloses(s, node))
    stores = (name for s in between for name in ast.walk(s) if isinstance(name, ast.Name))
    return node if any(isinstance(name.ctx, ast.Store) and name.id in inputs for name in stores) else value


def _compared_with_zero(test: ast.expr, call: Call) -> tuple[ast.expr, bool] | None:
    """The operand of a test such as `x > 0` or `x == 0`, and whether the test holds away from zero."""
    if not isinstance(test, ast.Compare) or len(test.ops) != 1:
        return None
    limit, op = test.comparators[0], test.ops[0]
    if not _is_tiny(limit, call):
        return None
    operand = test.left
    if isinstance(operand, ast.Call) and call.frame.module.member_name(operand) == "abs" and operand.args:
        operand = operand.args[0]
    return operand, isinstance(op, ast.Gt | ast.GtE | ast.NotEq)


def _is_tiny(limit: ast.expr, call: Call) -> bool:
    """Whether a limit is near zero: a constant, a variable or default that holds one, or `finfo.eps`."""
    frame = call.frame
    if isinstance(limit, ast.Attribute):
        return limit.attr in ("eps", "tiny") and frame.module.member_name(limit.value) == "finfo"
    number = limit.value if isinstance(limit, ast.Constant) else None
    if isinstance(limit, ast.Name):
        default = frame.definition and frame.definition.default_of(limit.id)
        held = default or frame.variables.get(limit.id) or frame.module.scope.slots.get(limit.id)
        number = held.value if isinstance(held, ast.Constant | Const) else None
    return isinstance(number, int | float) and 0 <= number < 1


def _hazards(node: ast.AST, operand: str, divisions: bool, call: Call) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call):
        name = call.frame.module.member_name(node)
        if name in _HARMLESS:
            return
        if name in _SINGULAR and node.args and ast.dump(node.args[0]) == operand:
            yield node
    elif isinstance(node, ast.BinOp):
        divides = divisions and isinstance(node.op, ast.Div) and ast.dump(node.right) == operand
        if divides or (
            isinstance(node.op, ast.Pow) and ast.dump(node.left) == operand and _is_root(node.right)
        ):
            yield node
    for child in ast.iter_child_nodes(node):
        yield from _hazards(child, operand, divisions, call)


def _is_root(exponent: ast.expr) -> bool:
    """Whether an exponent is a constant below one, written as such or as a quotient."""
    parts = (
        (exponent.left, exponent.right) if isinstance(exponent, ast.BinOp) else (exponent, ast.Constant(1))
    )
    top, bottom = (part.value if isinstance(part, ast.Constant) else None for part in parts)
    is_quotient = not isinstance(exponent, ast.BinOp) or isinstance(exponent.op, ast.Div)
    return (
        is_quotient and isinstance(top, int | float) and isinstance(bottom, int | float) and 0 < top < bottom
    )
