"""State that a training step computes and then loses."""

from __future__ import annotations

import ast

from jaxlint.analysis.detect.liveness import is_read
from jaxlint.analysis.detect.transforming import UPDATED
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import TypeFault
from jaxlint.analysis.values.base import Data, Tuple, Value, is_none
from jaxlint.analysis.values.objects import GraphNode


def check_state_kept(state: Value | None, call: Call) -> None:
    """`call` is the `update` of an optimiser that has moments."""
    frame, staging = call.frame, call.staging
    if (
        not isinstance(state, Data)
        or state.cell is None
        or isinstance(call.expression(state), ast.Call | None)
    ):
        return
    is_step = staging is not None and staging.mode in ("compile", "loop") and state.origin is not None
    in_loop = frame.loop is not None and state.cell.serial < frame.loop.mark.serial
    if (is_step or in_loop) and not is_read([call.site], 1) and is_read([call.site], 0):
        problem = f"the state that `{call.callee_text}` returns is dropped, so its moments never advance"
        remedy = "keep the new state, and pass it to the next `update`"
        call.emit(TypeFault(call.site, "lost state", problem, remedy))


def check_copies_returned(inner: Call, result: Value, call: Call) -> None:
    """`jax.jit` made `inner` of `call`, with copies of the NNX objects, and the function gave `result`."""
    for given, copy in zip(call.values, inner.values, strict=False):
        cell = copy.cell if isinstance(copy, GraphNode) and copy is not given else None
        if cell is not None and call.frame.heap.read(cell, UPDATED) and _holds_only_arrays(result):
            problem = f"jax.jit updates a copy of {call.describe(given)}, and does not return it"
            remedy = "use `nnx.jit`, which carries the changes back, or return the object"
            call.emit(TypeFault(call.site, "lost state", problem, remedy))


def _holds_only_arrays(value: Value) -> bool:
    if isinstance(value, Tuple):
        return value.rest is None and all(map(_holds_only_arrays, value.items))
    return is_none(value) or (isinstance(value, Data) and value.kind == "array")
