"""Equinox models that are used where every leaf must be an array."""

from __future__ import annotations

from jaxlint.analysis.detect.jit_arguments import non_array_in
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import TypeFault
from jaxlint.analysis.values.base import Opaque, Value
from jaxlint.analysis.values.classes import Instance


def check_filtered(model: Value | None, user: str, remedy: str, call: Call) -> None:
    is_layer = isinstance(model, Opaque) and model.tree_name is not None
    is_module = isinstance(model, Instance) and model.cls.style.family == "equinox"
    if model is not None and (is_layer or is_module) and (kind := non_array_in(model, call)):
        problem = f"{user} needs every leaf to be an array, but {call.describe(model)} is {kind}"
        call.emit(TypeFault(call.site, "unfiltered model", problem, remedy))
