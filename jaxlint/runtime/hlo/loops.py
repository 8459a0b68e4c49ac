"""How many times a `while` instruction runs its body."""

from __future__ import annotations

import re

from jaxlint.runtime.hlo.syntax import Computation, Instruction, Module

_KNOWN = re.compile(r'"known_trip_count":\s*\{(?:"n":\s*"?([0-9]{1,18})"?)?\}')
_SAME_VALUE = ("copy", "bitcast", "convert", "copy-start", "copy-done")


def trip_count(module: Module, loop: Instruction) -> int | None:
    """None if the count depends on data. Only the CPU and GPU compilers print it."""
    if known := _KNOWN.search(loop.attributes):
        return int(known[1] or 0)
    callees = dict(loop.callees())
    if "body" not in callees or "condition" not in callees or not loop.operands:
        return None
    condition, body = module.computation(callees["condition"]), module.computation(callees["body"])
    test = _source(condition.root)
    if test.opcode != "compare" or "direction=LT" not in test.bare_attributes or len(test.operands) != 2:
        return None
    counter, limit = _slot(test.operands[0]), _loop_constant(test.operands[1], loop, body)
    start = _constant(_element(loop.operands[0], counter))
    update = _element(body.root, counter)
    if start is None or limit is None or update is None or update.opcode != "add":
        return None
    steps = [_constant(operand) for operand in update.operands if _slot(operand) != counter]
    if len(update.operands) != 2 or len(steps) != 1 or steps[0] is None or steps[0] <= 0:
        return None
    return max(0, -((start - limit) // steps[0]))


def _loop_constant(value: Instruction, loop: Instruction, body: Computation) -> int | None:
    """A constant, or one that the loop carries unchanged."""
    slot = _slot(value)
    if slot is None:
        return _constant(value)
    carried = _element(body.root, slot)
    return _constant(_element(loop.operands[0], slot)) if carried and _slot(carried) == slot else None


def _source(value: Instruction) -> Instruction:
    while value.opcode in _SAME_VALUE and value.operands:
        value = value.operands[0]
    return value


def _slot(value: Instruction) -> int | None:
    """The position of a value in the loop's state, if it is read from there."""
    value = _source(value)
    is_read = value.opcode == "get-tuple-element" and [x.opcode for x in value.operands] == ["parameter"]
    return value.number("index") if is_read else None


def _element(state: Instruction, slot: int | None) -> Instruction | None:
    state = _source(state)
    if slot is None or state.opcode != "tuple" or slot >= len(state.operands):
        return None
    return _source(state.operands[slot])


def _constant(value: Instruction | None) -> int | None:
    if value is None or (value := _source(value)).opcode != "constant":
        return None
    return int(value.arguments) if re.fullmatch("-?[0-9]{1,18}", value.arguments) else None
