"""The types of the results of functions, methods, operators and subscripts, and the faults in them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from jaxlint.analysis import avals
from jaxlint.analysis.avals import Aval, Culprit, Hazard, Mismatch, Row
from jaxlint.analysis.detect.dataflow import is_reduced_to_scalar
from jaxlint.analysis.detect.shapes.operands import host_value, operand, with_type
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import Operand, TypeFault, TypeFaultKind
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.machine.structure import describe_leaf, leaf_type
from jaxlint.analysis.values.base import Data, Value
from jaxlint.analysis.values.sites import Node, quote

# Gives the expression and the value of an operand that the table blames.
_Finder = Callable[[Culprit], tuple[ast.expr | None, Value | None]]
_OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or",
    ast.BitXor: "xor", ast.LShift: "lshift", ast.RShift: "rshift", ast.Eq: "eq", ast.NotEq: "ne",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.USub: "neg", ast.UAdd: "pos",
    ast.Invert: "invert",
}  # fmt: skip
_HAZARDS: dict[str, TypeFaultKind] = {
    "outer-broadcast": "outer broadcast",
    "float-into-integer": "lost fraction",
    "overflow": "overflow",
}


def type_call(row: Row, args: Sequence[Value], result: Value, call: Call) -> Value:
    """`result`, which a model gave for the call of a function or a method, with its type."""
    heap = call.frame.heap
    if not call.is_complete:
        return result
    hazards: list[Hazard] = []
    keywords = {name: operand(value, heap) for name, value in call.keywords.items()}
    outcome = avals.apply(row, [operand(value, heap) for value in args], keywords, hazards)
    if (
        type(outcome) is Mismatch
        and row.name.startswith("jax.lax.")
        and call.trace
        and call.trace.mode == "map"
    ):
        # Under `vmap`, a primitive's batching rule runs in place of its checks, and may broadcast.
        outcome = None if outcome.kind in ("broadcast", "size", "rank") else outcome
    if isinstance(result, Data) and result.kind == "numpy" and not row.name.startswith("numpy."):
        outcome, hazards = avals.as_numpy(outcome), []

    def find(culprit: Culprit) -> tuple[ast.expr | None, Value | None]:
        which = culprit.argument
        value = args[which] if isinstance(which, int) else call.keywords[which]
        return call.expression(value), value

    if hazards or type(outcome) is Mismatch:
        _report(outcome, hazards, find, f"`{call.callee_text}`", call.frame, call.node)
    if outcome is None and row.result is None and row.shape is not None and _is_jax(result):
        outcome = avals.ANY_ARRAY
    return with_type(result, outcome, heap)


def _is_jax(value: Value) -> bool:
    return isinstance(value, Data) and value.kind == "array"


def type_operator(
    operator: ast.AST, sides: Sequence[Value], result: Value, frame: Frame, node: Node
) -> Value:
    """`result`, which an operator on one or two values gave, with its type."""
    if not isinstance(result, Data) or not any(
        type(side) is Data and side.aval is not None for side in sides
    ):
        return result
    name, hazards = _OPERATORS[type(operator)], list[Hazard]()
    operands = [operand(side, frame.heap) for side in sides]
    outcome = (
        avals.binary(name, operands[0], operands[1], hazards)
        if len(sides) == 2
        else avals.unary(name, *operands)
    )
    if result.kind == "host":
        return host_value(outcome) or result
    if result.kind == "numpy":
        outcome, hazards = avals.as_numpy(outcome), []
    if hazards or type(outcome) is Mismatch:
        written = _operands_of(node)
        _report(outcome, hazards, _among(written, sides), "", frame, node)
    return with_type(result, outcome, frame.heap)


def _operands_of(node: Node) -> list[ast.expr | None]:
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, ast.AugAssign):
        return [node.target, node.value]
    if isinstance(node, ast.Compare) and len(node.comparators) == 1:
        return [node.left, *node.comparators]
    return [node.operand] if isinstance(node, ast.UnaryOp) else [None, None]


def _among(written: Sequence[ast.expr | None], values: Sequence[Value]) -> _Finder:
    def find(culprit: Culprit) -> tuple[ast.expr | None, Value | None]:
        position = int(culprit.argument)
        return written[position], values[position]

    return find


def type_item(owner: Data, index: Value, item: Value, frame: Frame, node: ast.Subscript) -> Value:
    if not isinstance(owner.aval, Aval):
        return item
    outcome = avals.index(owner.aval, operand(index, frame.heap))
    if owner.kind == "numpy":
        # NumPy may give a scalar, and takes lists as indices.
        outcome = avals.as_numpy(outcome) if not isinstance(outcome, Aval) else outcome
    if type(outcome) is Mismatch:
        _report(outcome, [], _among([node.value, node.slice], [owner, index]), "", frame, node)
    return with_type(item, outcome or avals.ANY_ARRAY, frame.heap)


def type_update(owner: Data, index: Value, result: Data, subscript: ast.Subscript, call: Call) -> Value:
    """The result of `owner.at[index].set(value)` or one of its like."""
    if not isinstance(owner.aval, Aval):
        return result
    heap, value, hazards = call.frame.heap, call.get(1, "values"), list[Hazard]()
    given = avals.UNKNOWN if value is None else operand(value, heap)
    outcome = avals.update(owner.aval, operand(index, heap), given, call.short_name, hazards)
    if hazards or type(outcome) is Mismatch:
        array = subscript.value.value if isinstance(subscript.value, ast.Attribute) else None
        find = _among(
            [array, subscript.slice, call.expression(value or index)], [owner, index, value or index]
        )
        _report(outcome, hazards, find, f"`.at[...].{call.short_name}`", call.frame, call.node)
    return with_type(result, outcome or avals.ANY_ARRAY, heap)


def _report(
    outcome: object, hazards: list[Hazard], find: _Finder, operation: str, frame: Frame, node: Node
) -> None:
    faults: list[tuple[TypeFaultKind, Mismatch | Hazard]] = [
        (_HAZARDS[hazard.kind], hazard) for hazard in hazards if hazard.kind in _HAZARDS
    ]
    if isinstance(outcome, Mismatch):
        faults = [("key" if outcome.kind == "key" else "operation", outcome)]
    site = frame.site(node)
    for kind, fault in faults:
        found = [find(culprit) for culprit in fault.operands]
        if kind == "outer broadcast" and (
            any(_adds_an_axis(part) for part, _ in found) or not is_reduced_to_scalar(site, frame.module)
        ):
            continue
        problem = f"{operation or f'`{quote(node)}`'}: {_clause(fault.message)}"
        operands = tuple(filter(None, (operand_at(written, value, frame) for written, value in found)))
        frame.emit(TypeFault(site, kind, problem, _clause(fault.remedy), operands))


def _adds_an_axis(written: ast.expr | None) -> bool:
    """`x[:, None] - x` asks for every pair."""
    if isinstance(written, ast.Call):
        return getattr(written.func, "attr", "") in ("expand_dims", "reshape")
    return isinstance(written, ast.Subscript) and any(
        (isinstance(part, ast.Constant) and part.value is None) or getattr(part, "attr", "") == "newaxis"
        for part in ast.walk(written.slice)
    )


def _clause(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:].removesuffix(".")


def operand_at(written: ast.expr | None, value: Value | None, frame: Frame) -> Operand | None:
    """An array that a fault involves, where it is written."""
    aval = leaf_type(value) if isinstance(value, Data) else None
    return Operand(frame.site(written), describe_leaf(aval)) if written and aval else None
