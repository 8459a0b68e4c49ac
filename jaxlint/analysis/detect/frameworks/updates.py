"""What an Optax transformation's `update` takes, and what it returns."""

from __future__ import annotations

from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import TypeFault
from jaxlint.analysis.values.base import NONE, TRUE, Data, Tuple, Value, is_none
from jaxlint.analysis.values.cells import Cell

# A slot of the cell of a state that `update` has returned.
_IS_STATE = ("is optimiser state",)


def check_params_given(needed_by: str | None, call: Call) -> None:
    if needed_by and call.is_complete and is_none(call.get(3, "params") or NONE):
        problem = f"`optax.{needed_by}` needs the parameters, which `{call.callee_text}` is not given"
        call.emit(TypeFault(call.site, "update", problem, "pass them: `update(grads, state, params)`"))


def as_new_state(state: Data) -> Data:
    cell = Cell()
    cell.slots[_IS_STATE] = TRUE
    return state.replace(cell=cell)


def check_updates(updates: Value | None, call: Call) -> None:
    """The second argument of `apply_updates`."""
    if _is_pair(call.get(0), call):
        return
    if _is_state(updates, call):
        actual = "the optimiser's new state"
    elif _is_pair(updates, call):
        actual = "the whole pair that `update` returns"
    else:
        return
    problem = f"`{call.callee_text}` takes the updates, but is given {actual}"
    call.emit(TypeFault(call.site, "update", problem, "write `updates, state = optimiser.update(...)`"))


def _is_pair(value: Value | None, call: Call) -> bool:
    return isinstance(value, Tuple) and len(value.items) == 2 and _is_state(value.items[1], call)


def _is_state(value: Value | None, call: Call) -> bool:
    cell = value.cell if isinstance(value, Data) else None
    return cell is not None and call.frame.heap.read(cell, _IS_STATE) is not None
