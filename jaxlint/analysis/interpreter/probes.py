"""The call that an unseen caller would make to a transformed function."""

from __future__ import annotations

import ast

from jaxlint.analysis.libraries.jax.transforms import Selection, Staged
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.callables import CALLED, Parameters
from jaxlint.analysis.machine.events import TypeFault
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.values.base import UNKNOWN, Data, Opaque, Value, Wrapper
from jaxlint.analysis.values.objects import Transformed
from jaxlint.analysis.values.sites import Node, Site


class _Given(Opaque):
    """Stands for an optional argument, since what is done without it may be meant for eager calls only."""


def needs_probe(value: Value) -> bool:
    """Whether `value` can be followed, and is not a transform that has been called already."""
    if isinstance(value, Wrapper):
        return value.cell is None or value.cell.slots.get(CALLED) is None
    return not isinstance(value, Data | Opaque)


def site_of(callee: Value) -> Site | None:
    """Where a transform was applied."""
    return callee.detail.site if isinstance(callee, Transformed) else None


def probe(
    callee: Value, parameters: Parameters, receiver: tuple[Value, ...], frame: Frame, node: Node
) -> None:
    """Pass unknown values for what is required or static, and leave other defaults as they are."""
    static = (callee.detail.static if isinstance(callee, Staged) else None) or Selection()
    arguments = parameters.definition.node.args
    defaults = [*[None] * len(parameters.positional), *arguments.defaults][len(arguments.defaults) :]
    every = zip(
        (*parameters.positional, *arguments.kwonlyargs), (*defaults, *arguments.kw_defaults), strict=True
    )
    args = list(receiver)
    keywords: dict[str, Value] = {}
    for position, (parameter, default) in enumerate(every):
        name = parameter.arg
        if name in parameters.bound_keywords:
            continue
        # Each static argument is passed in the way that makes it static.
        is_positional = len(args) in static.positions or (
            position < parameters.required and name not in static.names
        )
        if is_positional and position == len(args) - len(receiver) and position < len(parameters.positional):
            args.append(UNKNOWN)
        elif default is None or name in static.names:
            keywords[name] = UNKNOWN
        elif isinstance(default, ast.Constant) and default.value is None:
            keywords[name] = _Given()
    call = Call(frame, node, args, keywords)
    call.more = UNKNOWN if arguments.vararg else None
    call.to(callee)
    # These arguments are made up, so nothing follows from how they fit the transform.
    for identity, (event, *_) in list(frame.sightings.items()):
        is_made_up = event.site.node is node or arguments.kwarg is not None
        if isinstance(event, TypeFault) and is_made_up and event.kind in ("operands", "axes"):
            del frame.sightings[identity]
