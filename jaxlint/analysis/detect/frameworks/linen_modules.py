"""The life of a linen module: where it may make submodules and parameters, and when it is bound."""

from __future__ import annotations

from jaxlint.analysis.detect.frameworks.needs import gathered, need, pass_on
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import FrameworkNeed, TypeFault
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.values.base import External, Function, Value
from jaxlint.analysis.values.classes import Class, Instance


def declares(call: Call) -> None:
    """The call makes a submodule or a parameter, which only `setup` and compact methods may do."""
    definition = call.frame.definition
    if definition and definition.name == "__call__" and call.is_complete and "parent" not in call.keywords:
        if not getattr(definition.node, "decorator_list", None):
            need(call, "compact", _place_of(definition.node.lineno, definition.module.name))


def _place_of(line: int, module: str) -> str:
    return f"{module}:{line}"


def call_module(module: Instance, forward: Value, call: Call) -> Value:
    """`module(...)`."""
    with gathered(call.frame) as needs:
        result = call.passing((module, *call.args)).to(forward)
    if not _is_own_method(module, call.frame):
        check_compact(module, forward, needs, call)
    # The call of the outermost module is the one to mend.
    left = [one._replace(site=call.site) if one.kind == "binding" else one for one in needs]
    pass_on([one for one in left if one.kind != "compact"], call.frame)
    return result


def _is_own_method(module: Instance, frame: Frame) -> bool:
    """A compact method that calls its own module lends it the right to declare."""
    return any(isinstance(held, Instance) and held.cell is module.cell for held in _receiver(frame))


def _receiver(frame: Frame) -> list[Value | None]:
    parameters = frame.definition.positional[:1] if frame.definition else ()
    return [frame.variables.get(parameter.arg) for parameter in parameters]


def check_compact(module: Instance, forward: Value | None, needs: list[FrameworkNeed], call: Call) -> None:
    if not (isinstance(forward, Function) and module.exact and _is_in_sight(module.cls)):
        return
    definition = forward.definition
    # `nn.compact` may also be applied by a call.
    if "compact(" in definition.module.source.text:
        return
    for one in needs:
        if (one.kind, one.name) == ("compact", _place_of(definition.node.lineno, definition.module.name)):
            problem = f"`{one.site.text}` is declared in a method that is neither `setup` nor compact"
            remedy = "decorate the method with `@nn.compact`, or declare it in `setup`"
            call.frame.emit(TypeFault(one.site, "not compact", problem, remedy), (call.site,))


def _is_in_sight(cls: Class) -> bool:
    """Whether no decorator or base class can have wrapped its methods."""
    return all(
        isinstance(base, Class) or (isinstance(base, External) and base.name == "flax.linen.Module")
        for ancestor in cls.ancestors
        for base in ancestor.bases
    )
