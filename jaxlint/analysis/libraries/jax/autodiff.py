"""`jax.grad` and its relatives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from jaxlint.analysis.detect.demands import origin_of, staged
from jaxlint.analysis.detect.transforming import Tracing
from jaxlint.analysis.libraries.registry import (
    awaiting_function,
    first_argument,
    method,
    methods_of,
    model,
    returns,
)
from jaxlint.analysis.libraries.wrappers import function_argument, unwrap, wrap
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.containers import constants_in
from jaxlint.analysis.machine.events import HazardMasked, WhileLoopDifferentiated
from jaxlint.analysis.machine.iteration import iterate, unpack
from jaxlint.analysis.machine.trees import is_graph_node, map_leaves, rebuilt
from jaxlint.analysis.values.base import FALSE, UNKNOWN, Const, Data, Opaque, Tuple, Value, Wrapper, constant
from jaxlint.analysis.values.cells import Cell
from jaxlint.analysis.values.objects import Transformed
from jaxlint.analysis.values.sites import Site
from jaxlint.analysis.values.tracing import LOOPED, REVERSED, Mode, cause, live, without_gradient

# A slot of a custom derivative's cell.
_BACKWARD = ("backward",)
_FORWARD = ("jacfwd", "jvp", "linearize", "filter_jvp", "filter_jacfwd")


class Derivative(NamedTuple):
    name: str
    site: Site
    positions: tuple[int, ...]
    # Whether `argnums` is one number, so that there is one gradient and not a tuple of them.
    single: bool
    has_aux: bool | None
    filtered: bool


class Differentiated(Transformed):
    detail: Derivative


class CustomDerivative(Wrapper):
    """Its detail says whether all of its arguments are differentiable."""

    detail: bool


class Rule(Opaque):
    """What a decorator that defines a rule gives before it has its function."""


def _mode(name: str) -> Mode:
    return "forward" if name.rpartition(".")[2] in _FORWARD else "reverse"


def _has_aux(call: Call, position: int | None) -> bool | None:
    flag = call.get(position, "has_aux")
    return constant(flag or FALSE, bool) if call.more_keywords is None else None


@model("jax", "grad value_and_grad jacfwd jacrev jacobian hessian")
def differentiate(call: Call, filtered: bool = False) -> Value:
    function = function_argument(call)
    if function is None:
        return awaiting_function(call)
    numbers = call.get(1, "argnums") or (Const(0) if call.is_complete else UNKNOWN)
    positions = tuple(
        number for number in constants_in(numbers, call.frame.heap) or () if isinstance(number, int)
    )
    detail = Derivative(
        call.name, call.site, positions, isinstance(numbers, Const), _has_aux(call, 2), filtered
    )
    return wrap(Differentiated, function, detail, call)


@method(Differentiated, "__call__")
def _call_derivative(outer: Call) -> Value:
    wrapper, call = unwrap(outer, Differentiated)
    detail = wrapper.detail
    function = wrapper.parts[0]
    with Tracing(call, detail.name, _mode(detail.name), detail.site, function) as tracing:
        args = [
            tracing.argument(value, position, detail.filtered)
            if position in detail.positions
            else _held_constant(value, call)
            for position, value in enumerate(call.args)
        ]
        keywords = {name: _held_constant(value, call) for name, value in call.keywords.items()}
        result = tracing.returns(call.passing(args, keywords).to(function))
        value, aux = unpack(result, 2, call.frame) if detail.has_aux else (result, UNKNOWN)
        origin = origin_of(value, call.frame.heap) if detail.has_aux is not None else None
        if (
            origin is not None
            and origin.traits & LOOPED
            and (loop := cause(origin, LOOPED)).trace is tracing.trace
        ):
            call.frame.emit(WhileLoopDifferentiated(loop.site, tracing.trace), (call.site,))
    aux = tracing.result(aux, filtered=True)
    gradient = tracing.result(UNKNOWN, detail.filtered)
    if detail.has_aux is None:
        return UNKNOWN
    if detail.single and detail.positions and -1 < detail.positions[0] < len(call.args):
        if isinstance(like := call.args[detail.positions[0]], Data | Const) and isinstance(gradient, Data):
            is_array = isinstance(like, Const) or like.kind == "array"
            gradient = Data("array", gradient.origin) if is_array else gradient
    if isinstance(gradient, Data) and gradient.origin is not None and call.staging is None:
        # The gradient of a linear function does not depend on the point.
        gradient = Data("maybe", gradient.origin)
    if detail.name.endswith("value_and_grad"):
        scalar = tracing.result(value)
        scalar = Data("array", scalar.origin) if isinstance(scalar, Data) else UNKNOWN
        return Tuple((Tuple((scalar, aux)) if detail.has_aux else scalar, gradient))
    return Tuple((gradient, aux)) if detail.has_aux else gradient


def _held_constant(value: Value, call: Call) -> Value:
    return rebuilt(value, call.frame) if is_graph_node(value) else value


def _at_primals(call: Call, primals: Sequence[Value], more: Value | None) -> tuple[Tracing, Value]:
    function, filtered = call.args[0], call.name.startswith("equinox.")
    with Tracing(call, call.name, _mode(call.name), call.site, function) as tracing:
        inner = call.passing(
            [tracing.argument(value, index, filtered) for index, value in enumerate(primals)], {}
        )
        inner.more = more and UNKNOWN
        result = inner.to(function)
    return tracing, tracing.result(result, filtered)


@model("jax", "vjp linearize")
@model("equinox", "filter_vjp")
def _vjp(call: Call) -> Value:
    if not call.args:
        return UNKNOWN
    _, result = _at_primals(call, call.args[1:], call.more)
    return Tuple((result, UNKNOWN)) if _has_aux(call, None) is False else UNKNOWN


@model("jax", "jvp")
@model("equinox", "filter_jvp")
def _jvp(call: Call) -> Value:
    if len(call.args) < 2:
        return UNKNOWN
    primals = iterate(call.args[1], call.frame)
    tracing, result = _at_primals(call, primals.items, primals.rest)
    return Tuple((result, tracing.result(UNKNOWN, True))) if _has_aux(call, 3) is False else UNKNOWN


def _undifferentiated(value: Value, call: Call) -> Value:
    def strip(leaf: Value) -> Value:
        if not isinstance(leaf, Data) or leaf.origin is None:
            return leaf
        return Data(leaf.kind, without_gradient(live(leaf.origin)), leaf.cell, leaf.fact)

    return map_leaves(value, strip, call.frame) if isinstance(value, Data | Tuple) else value


@model("jax.lax", "stop_gradient")
def _stop_gradient(call: Call) -> Value:
    value = first_argument(call)
    call.returns_update_of(value)
    return _undifferentiated(value, call)


@model("jax", "custom_vjp custom_jvp")
@model("equinox", "filter_custom_vjp filter_custom_jvp")
def _custom(call: Call) -> Value:
    function = function_argument(call)
    return (
        awaiting_function(call)
        if function is None
        else CustomDerivative((function,), len(call.values) == 1, Cell())
    )


@method(CustomDerivative, "__call__")
def _call_custom(outer: Call) -> Value:
    """JAX differentiates the rule, never the body."""
    wrapper, call = unwrap(outer, CustomDerivative)
    frame = call.frame
    sightings = len(frame.sightings)
    result = call.passing([_undifferentiated(value, call) for value in call.args]).to(wrapper.parts[0])
    frame.mute(sightings, (HazardMasked,))
    origin = origin_of(Tuple(tuple(call.args)), frame.heap)
    # Only a staged derivative hands the rule tracers. With `nondiff_argnums`, its parameters are others.
    if wrapper.detail and wrapper.cell and call.staging and origin is not None and origin.traits & REVERSED:
        backward = frame.heap.read(wrapper.cell, _BACKWARD)
        if backward is not None:
            traced = staged(None, frame, call.node)
            call.invoke(backward, Data("maybe", traced), Data("tree", traced))
    return result


@method(CustomDerivative, "defjvp def_jvp def_fwd def_bwd")
def _define_rule(call: Call) -> Value:
    return call.args[1] if len(call.args) > 1 else Rule()


@method(CustomDerivative, "defvjp")
def _define_backward(call: Call) -> Value:
    wrapper, backward = call.args[0], call.get(2, "bwd")
    if isinstance(wrapper, Wrapper) and wrapper.cell is not None and backward is not None:
        call.frame.heap.write(wrapper.cell, _BACKWARD, backward)
    return UNKNOWN


returns(UNKNOWN, methods_of(CustomDerivative), "defjvps")
