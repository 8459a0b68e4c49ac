"""Functions that are compiled anew each time that a loop comes round."""

from __future__ import annotations

import ast

from jaxlint.analysis.detect.keys.ledger import separate_ledger
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.callables import KEPT
from jaxlint.analysis.machine.events import ConstantSeedDrawn, JitRecreated
from jaxlint.analysis.machine.frame import Frame, Loop, Note
from jaxlint.analysis.values.base import (
    Function,
    Partial,
    TreePartial,
    Value,
    Wrapper,
)
from jaxlint.analysis.values.objects import Transformed
from jaxlint.analysis.values.sites import Site, encloses
from jaxlint.analysis.values.syntax import carries_state, names_in

_FARTHEST_LOOP = 4


def without_effects(call: Call, function: Value) -> Value:
    """Evaluate a call that is traced but never run."""
    frame = call.frame
    mark, notes = frame.heap.mark(), len(frame.notes)
    with separate_ledger(frame):
        result = call.to(function)
    frame.take_notes(notes)
    frame.heap.undo(mark)
    return result


def is_fresh(function: Value, call: Call) -> bool:
    """Whether `function` is made anew each time that this code runs."""
    frame = call.frame
    around = frame.loop.node if frame.loop else frame.definition.node if frame.definition else None
    # Behind a test, it may be built only once.
    if around is None or (frame.guards and frame.branching > (frame.loop is not None)):
        return False
    if isinstance(function, Function):
        definition = function.definition
        is_nested = definition is not frame.definition and definition.module is frame.module
        return is_nested and encloses(around, definition.node)
    written = call.expression(function)
    if isinstance(function, Partial) and function.site is None:
        return isinstance(written, ast.Attribute) and isinstance(function.function, Function)
    return isinstance(function, Partial | Wrapper) and isinstance(written, ast.Call)


def is_fresh_when_flattened(function: Value, call: Call) -> bool:
    """As `is_fresh`, for Equinox, whose cache looks inside bound methods and its own wrappers."""
    while isinstance(function, TreePartial) or (
        isinstance(function, Transformed) and function.detail.filtered
    ):
        function = function.function if isinstance(function, TreePartial) else function.parts[0]
    return not (isinstance(function, Partial) and function.site is None) and is_fresh(function, call)


def note_call(wrapper: Transformed, call: Call) -> None:
    """Note the call of a function that was compiled afresh, which a loop around both would make a fault."""
    if wrapper.cell is not None and call.frame.heap.read(wrapper.cell, KEPT) is None:
        site = wrapper.detail.site
        call.frame.note(Note(JitRecreated(site, wrapper.detail.name), (call.site,), wrapper.cell.serial))


def blame_loop(loop: Loop, notes: list[Note], frame: Frame, repeats: bool) -> None:
    """Go through the notes from a loop's body. A function that it calls many times was worth compiling."""
    for note in notes:
        event = note.event
        if not isinstance(event, JitRecreated | ConstantSeedDrawn) or getattr(event, "loop", None):
            frame.note(note)
        elif repeats and frame.run.trace is None and (note.birth is None or note.birth > loop.mark.serial):
            if not (
                repeats_one_job(loop)
                or (isinstance(event, JitRecreated) and _could_be_hoisted(event.site, loop))
            ):
                continue
            # A loop far up the stack runs a whole job, which may well compile or fix its seed.
            if isinstance(event, JitRecreated) and len(note.calls) <= _FARTHEST_LOOP:
                event = event._replace(loop=frame.site(loop.node))
                if event.transform.startswith("jax.lax."):
                    # Under a caller's jit it is compiled once, so only a whole program shows the fault.
                    frame.note(Note(event, note.calls))
                else:
                    frame.emit(event, note.calls)
            elif isinstance(event, ConstantSeedDrawn) and len(note.calls) <= 1:
                frame.emit(event, note.calls)


def repeats_one_job(loop: Loop | None) -> bool:
    """Whether a loop takes steps. One that goes through settings has to compile for each."""
    if loop is None or loop.course.kind == "listed":
        return False
    return loop.counts or carries_state(loop.node)


def _could_be_hoisted(build: Site, loop: Loop) -> bool:
    """Whether a call such as `jit(grad(loss))` stands in a loop, and names nothing that the loop binds."""
    if not isinstance(build.node, ast.Call) or build.node not in ast.walk(loop.node):
        return False
    definitions = (node for node in ast.walk(loop.node) if isinstance(node, ast.FunctionDef))
    stores = (
        node for node in ast.walk(loop.node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    return names_in(build.node).isdisjoint(
        [*(node.name for node in definitions), *(node.id for node in stores)]
    )
