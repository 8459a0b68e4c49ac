"""`try` and `with`."""

from __future__ import annotations

import ast
from functools import partial

from jaxlint.analysis.detect.transforming import Tracing
from jaxlint.analysis.detect.unresolved import expects_error
from jaxlint.analysis.interpreter.assignments import assign
from jaxlint.analysis.interpreter.dispatch import evaluate, execute, statement
from jaxlint.analysis.interpreter.names import store
from jaxlint.analysis.interpreter.statements import leave
from jaxlint.analysis.libraries.jax.sharding import Mesh, leave_mesh
from jaxlint.analysis.libraries.registry import words
from jaxlint.analysis.machine import events
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.machine.joins import either, merge
from jaxlint.analysis.values.base import NONE, UNKNOWN, Data, Value
from jaxlint.analysis.values.objects import EagerBlock, Entered, UncheckedBlock
from jaxlint.analysis.values.sites import last_name

# Exceptions that none of JAX's complaints is an instance of.
_UNRELATED = words(
    "ImportError ModuleNotFoundError KeyboardInterrupt StopIteration KeyError OSError IOError "
    "FileNotFoundError SystemExit EOFError TimeoutError ZeroDivisionError AssertionError"
)
_RAISING = (
    events.ConcreteValueNeeded,
    events.ArrayItemWritten,
    events.InPlaceApiUsed,
    events.FrozenAttributeWritten,
    events.DonatedValueUsed,
    events.BadStaticSpec,
    events.UnhashableStatic,
    events.NonArrayArgument,
    events.SequenceAsArray,
    events.WhileLoopDifferentiated,
    events.UnknownMeshAxis,
    events.TypeFault,
    # A call may be made only to see whether it raises.
    events.KeyResultDiscarded,
)


@statement(ast.Try, ast.TryStar)
def _try(node: ast.Try, frame: Frame) -> bool:
    earlier_exits = len(frame.exits)
    frame.branching += bool(node.finalbody)
    if not node.handlers or any(isinstance(inner, ast.Import | ast.ImportFrom) for inner in node.body):
        # An optional import is taken to succeed.
        alive = _attempt(node, frame) is not None
    else:
        handlers = [partial(_handle, handler, frame) for handler in node.handlers]
        alive = either(frame, [partial(_attempt, node, frame), *handlers]) is not None
    if not node.finalbody:
        return alive
    _finish_exits(node, earlier_exits, frame)
    frame.branching -= 1
    return alive and execute(node.finalbody, frame)


def _attempt(node: ast.Try, frame: Frame) -> Value | None:
    sightings, notes = len(frame.sightings), len(frame.notes)
    alive = execute(node.body, frame)
    if any(_recovers_from_jax_errors(handler, frame) for handler in node.handlers):
        # What is sure to raise leaves only the handlers' paths.
        seen = list(frame.sightings.values())[sightings:]
        alive = alive and not any(isinstance(event, events.ConcreteValueNeeded) for event, *_ in seen)
        frame.mute(sightings, _RAISING)
        frame.take_notes(notes)
    return NONE if alive and execute(node.orelse, frame) else None


def _recovers_from_jax_errors(handler: ast.ExceptHandler, frame: Frame) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    if all(kind is not None and frame.module.member_name(kind) in _UNRELATED for kind in caught):
        return False
    last = handler.body[-1]
    return not (
        isinstance(last, ast.Raise) and last.exc is None and last_name(caught[0] or last) == "Exception"
    )


def _handle(handler: ast.ExceptHandler, frame: Frame) -> Value | None:
    if handler.name:
        store(handler.name, UNKNOWN, frame, handler.body[0])
    return NONE if execute(handler.body, frame) else None


def _finish_exits(node: ast.Try, earlier: int, frame: Frame) -> None:
    """Run the `finally` block on each path that returns from inside the statement."""
    heap = frame.heap
    exits, frame.exits = frame.exits[earlier:], frame.exits[:earlier]
    for index, (value, path, exit_node) in enumerate(exits):
        if path is None or isinstance(exit_node, ast.Yield) or index > 3:
            frame.exits.append(exits[index])
            continue
        mark = heap.mark()
        merge([path], heap)
        if execute(node.finalbody, frame):
            leave(value, frame, exit_node)
        heap.undo(mark)


@statement(ast.With, ast.AsyncWith)
def _with(node: ast.With, frame: Frame) -> bool:
    return _enter(node, 0, frame)


def _enter(node: ast.With, index: int, frame: Frame) -> bool:
    if index == len(node.items):
        return execute(node.body, frame)
    item, heap = node.items[index], frame.heap
    mark = heap.mark()
    manager = evaluate(item.context_expr, frame)
    if item.optional_vars is not None:
        entered = (
            manager.parts[0]
            if isinstance(manager, Entered)
            else manager
            if isinstance(manager, Mesh)
            else UNKNOWN
        )
        assign(item.optional_vars, entered, frame, node)
    if isinstance(manager, EagerBlock):
        call = Call(frame, node, (), {})
        with Tracing(call, "eager evaluation", "eager", call.site, UNKNOWN):
            return _enter(node, index + 1, frame)
    if isinstance(manager, UncheckedBlock) or expects_error(item.context_expr, frame):
        sightings, notes, created = len(frame.sightings), len(frame.notes), len(frame.created)
        either(frame, [lambda: NONE if _enter(node, index + 1, frame) else None, lambda: NONE])
        frame.mute(sightings)
        frame.take_notes(notes)
        del frame.created[created:]
        return True
    if not isinstance(manager, Entered):
        notes = len(frame.notes)
        alive = _enter(node, index + 1, frame)
        if isinstance(manager, Mesh):
            leave_mesh(manager, frame.take_notes(notes), frame)
        elif isinstance(manager, Data):
            # A manager that is not known may be a mesh, with any axis, or give a module what it needs.
            for note in frame.take_notes(notes):
                if not isinstance(note.event, events.UnknownMeshAxis | events.FrameworkNeed):
                    frame.note(note)
        return alive
    # A context manager is taken to restore what it changed on entry, however the block is left.
    changed = [
        (cell, slot, old)
        for cell, slot, old, site in heap.trail[mark.length :]
        if site is not None and cell.serial < mark.serial
    ]
    earlier_exits = len(frame.exits)
    alive = _enter(node, index + 1, frame)
    for cell, slot, old in reversed(changed):
        heap.write(cell, slot, old)
        for _, path, _ in frame.exits[earlier_exits:]:
            if path is not None:
                path.writes[cell, slot] = old, None
    return alive
