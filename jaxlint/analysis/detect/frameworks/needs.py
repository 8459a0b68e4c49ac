"""What a forward pass needs from the `init` or `apply` that runs it.

A need is a note. It passes to a caller only while no undecided test leads to it, so it is certain.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import FrameworkNeed, NeedKind, TypeFault, TypeFaultKind
from jaxlint.analysis.machine.frame import Frame, Note


def need(call: Call, kind: NeedKind, name: str = "") -> None:
    if call.frame.is_certain:
        call.frame.note(Note(FrameworkNeed(call.site, kind, name)))


@contextmanager
def gathered(frame: Frame) -> Iterator[list[FrameworkNeed]]:
    """Keep a block's needs from the caller. The list holds them once the block has ended."""
    needs: list[FrameworkNeed] = []
    earlier, settled = frame.notes, frame.settled_guards
    frame.notes, frame.settled_guards = {}, len(frame.guards)
    try:
        yield needs
    finally:
        notes, frame.notes, frame.settled_guards = frame.notes, earlier, settled
    for note in notes.values():
        if isinstance(note.event, FrameworkNeed):
            needs.append(note.event)
        else:
            frame.note(note)


def pass_on(needs: list[FrameworkNeed], frame: Frame) -> None:
    for one in needs if frame.is_certain else ():
        frame.note(Note(one))


def forget_needs(frame: Frame, since: int) -> None:
    """The code that made the notes after the first `since` may not run."""
    for note in frame.take_notes(since):
        if not isinstance(note.event, FrameworkNeed):
            frame.note(note)


def unmet(one: FrameworkNeed, kind: TypeFaultKind, problem: str, remedy: str, call: Call) -> None:
    call.emit(TypeFault(call.site, kind, problem, remedy, (), ((one.site, "it is needed here"),)))
