"""Chex's assertions on shapes: each is checked if the shape is known, and believed from there on."""

from __future__ import annotations

import ast

from jaxlint.analysis import avals
from jaxlint.analysis.avals import Aval, Shape, Size, Verdict
from jaxlint.analysis.detect.shapes.operands import aval_of, operand
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import TypeFault
from jaxlint.analysis.values.base import Data, Value

_HIGHEST_RANK = 16


def assume_shape(array: Value, claim: Value, is_rank: bool, call: Call) -> None:
    frame, written = call.frame, call.expression(array)
    claimed = _claimed_shape(operand(claim, frame.heap), is_rank)
    if claimed is None or not isinstance(array, Data) or array.kind in ("host", "key", "ref"):
        return
    known = aval_of(array) or avals.ANY_ARRAY
    if avals.compare_shapes(known.shape, claimed) is Verdict.DIFFERENT:
        problem = f"{call.describe(array)} has shape {avals.show_shape(known.shape)}, so this assertion fails"
        call.emit(TypeFault(call.site, "operation", problem, "mend the value, or the assertion"))
    elif (
        (known.shape is None or known.shape.batch)
        and isinstance(written, ast.Name)
        and written.id in frame.variables
    ):
        # A list of arrays may be checked in one call, and a pytree is no array.
        if array.kind in ("array", "numpy") or not is_rank:
            frame.heap.write(frame.scope, written.id, array.replace(aval=Aval(claimed, known.dtype)))


def _claimed_shape(claim: object, is_rank: bool) -> Shape | None:
    if is_rank:
        return Shape((None,) * claim) if type(claim) is int and claim <= _HIGHEST_RANK else None
    if not isinstance(claim, tuple | list) or type(claim) not in (tuple, list):
        return None
    # An ellipsis stands for any number of axes, and a sequence for the shape of one of several arrays.
    if any(size is ... or type(size) in (tuple, list) for size in claim):
        return None
    return Shape(tuple(size if isinstance(size, int | Size) else None for size in claim))
