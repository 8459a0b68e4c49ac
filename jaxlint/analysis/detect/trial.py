"""Running code only to see what it would give."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from jaxlint.analysis.detect.keys.ledger import separate_ledger
from jaxlint.analysis.machine.frame import Frame


@contextmanager
def trial(frame: Frame, keeps: tuple[type, ...] = ()) -> Iterator[None]:
    """Undo all that a block does, apart from its events of the kinds in `keeps`."""
    mark, sightings, notes = frame.heap.mark(), len(frame.sightings), len(frame.notes)
    marks, covered, reached, guards = dict(frame.marks), frame.covered, frame.reached, frame.guards
    with separate_ledger(frame):
        frame.guards = guards
        yield
    seen = list(frame.sightings.values())[sightings:]
    frame.mute(sightings, tuple({type(sighting.event) for sighting in seen} - set(keeps)))
    frame.take_notes(notes)
    frame.heap.undo(mark)
    frame.marks, frame.covered, frame.reached = marks, covered, frame.reached | reached
