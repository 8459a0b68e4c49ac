"""Flax: linen, NNX, `struct` and `TrainState`."""

from __future__ import annotations

from jaxlint.analysis.detect.demands import computed, origin_of
from jaxlint.analysis.detect.frameworks.linen_modules import check_compact, declares
from jaxlint.analysis.detect.frameworks.linen_runs import applied, check_run
from jaxlint.analysis.detect.frameworks.needs import gathered, need
from jaxlint.analysis.detect.keys.ledger import consume, separate_ledger
from jaxlint.analysis.detect.shapes.initialised import initial_variables
from jaxlint.analysis.detect.transforming import UPDATED, change_in_place
from jaxlint.analysis.libraries.jax import autodiff, control_flow, mapping
from jaxlint.analysis.libraries.jax.operations import operation
from jaxlint.analysis.libraries.jax.transforms import Selection, Staged, Staging, shapes_only, stage
from jaxlint.analysis.libraries.nn.layer_types import pooled
from jaxlint.analysis.libraries.nn.layers import ACTIVATIONS, layer, run_with_stream, stream_key
from jaxlint.analysis.libraries.python import stdlib
from jaxlint.analysis.libraries.registry import (
    ALIASES,
    BASES,
    awaiting_function,
    first_argument,
    method,
    model,
    receiver,
    returns,
    transparent,
)
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.callables import bind, parameters_of
from jaxlint.analysis.machine.containers import children, constants_in
from jaxlint.analysis.machine.instances import class_member, library_class, replaced
from jaxlint.analysis.machine.retyping import untyped
from jaxlint.analysis.machine.trees import lift
from jaxlint.analysis.values.base import (
    FALSE,
    HOST,
    NUMBER,
    TRUE,
    UNKNOWN,
    Const,
    Data,
    Dict,
    Opaque,
    Partial,
    Tuple,
    Value,
    constant,
    is_none,
)
from jaxlint.analysis.values.cells import Cell
from jaxlint.analysis.values.classes import SET_UP, Class, Instance, Style
from jaxlint.analysis.values.objects import GraphNode

LINEN, MODULE, NNX = "flax.linen", "flax.linen.Module", "flax.nnx"
_STRUCT, _TRAIN_STATE = "flax.struct.PyTreeNode", "flax.training.train_state.TrainState"
_LAYERS = "Conv ConvTranspose Embed LayerNorm RMSNorm GroupNorm BatchNorm Dropout Einsum"

ALIASES.update(
    {
        f"{LINEN}.module": LINEN,
        f"{LINEN}.initializers": "jax.nn.initializers",
        f"{NNX}.initializers": "jax.nn.initializers",
        "flax.experimental.nnx": NNX,
    }
)

STRUCT = Style(
    "Flax struct",
    "record",
    has_fields=True,
    frozen=True,
    is_tree=True,
    methods=_STRUCT,
    update="{object}.replace({name}=...)",
)
BASES[_STRUCT] = STRUCT
_STATE_FIELDS = (("step", False), ("apply_fn", True), ("params", False), ("tx", True), ("opt_state", False))
BASES[_TRAIN_STATE] = STRUCT._replace(base_fields=_STATE_FIELDS, methods=_TRAIN_STATE)
model(_STRUCT, "replace")(stdlib.replace)
model(_TRAIN_STATE, "replace")(stdlib.replace)


@model("flax.struct", "dataclass")
def _struct(call: Call) -> Value:
    return stdlib.as_dataclass(call, STRUCT)


@model("flax.struct", "field")
def _field(call: Call) -> Value:
    return stdlib.field(call, static=constant(call.get(0, "pytree_node") or TRUE, bool) is not True)


@model(_TRAIN_STATE, "create")
def _create_state(call: Call) -> Value:
    cls = call.get(0) or library_class("TrainState", BASES[_TRAIN_STATE], call.frame.module, call.node)
    return call.passing((), {**call.keywords, "step": NUMBER, "opt_state": UNKNOWN}).to(cls)


@model(_TRAIN_STATE, "apply_gradients")
def _apply_gradients(call: Call) -> Value:
    state = first_argument(call)
    call.returns_update_of(state)
    if not isinstance(state, Instance):
        return UNKNOWN
    keywords = dict(call.keywords)
    update = call.attribute(call.attribute(state, "tx"), "update")
    call.invoke(update, keywords.pop("grads", UNKNOWN), call.attribute(state, "opt_state"), UNKNOWN)
    updated = Data("tree", computed(call))
    return replaced(state, {**keywords, "step": updated, "params": updated, "opt_state": updated}, call.frame)


# Linen

BASES[MODULE] = Style(
    "linen module",
    "linen",
    has_fields=True,
    frozen=True,
    methods=MODULE,
    traced_methods=("__call__", "setup"),
    update="{object}.clone({name}=...)",
)
transparent(LINEN, "compact nowrap")
model(LINEN, ACTIVATIONS)(operation)
model(LINEN, f"{_LAYERS} Dense DenseGeneral SelfAttention MultiHeadDotProductAttention MultiHeadAttention")(
    layer
)
returns(HOST, MODULE, "has_variable has_rng is_initializing is_mutable_collection sow put_variable tabulate")
returns(UNKNOWN, MODULE, "variable get_variable")


@model(LINEN, "avg_pool max_pool")
@model(NNX, "avg_pool max_pool")
def _pool(call: Call) -> Value:
    return operation(call).replace(aval=pooled(call))


@model(MODULE, "make_rng")
def _make_rng(call: Call) -> Value:
    need(call, "binding")
    if call.is_complete and (stream := constant(call.get(1, "name") or Const("params"), str)):
        need(call, "stream", stream)
    return stream_key(call)


@model(MODULE, "param")
def _param(call: Call) -> Value:
    declares(call)
    need(call, "binding")
    need(call, "read", "params")
    return Data("tree", computed(call.passing((), {})))


@model(MODULE, "init init_with_output apply")
def _run_module(call: Call) -> Value:
    module, heap = call.get(0), call.frame.heap
    if not isinstance(module, Instance):
        return UNKNOWN
    applies = call.short_name == "apply"
    keywords = dict(call.keywords)
    streams = keywords.pop("rngs", None) if applies else call.get(1, "rngs")
    keys = children(streams, heap) if isinstance(streams, Dict) else [streams or UNKNOWN]
    forward = keywords.pop("method", None)
    for option in ("variables", "rngs", "mutable", "capture_intermediates"):
        keywords.pop(option, None)
    if forward is None or is_none(forward) or constant(forward, str):
        forward = class_member(module.cls, constant(forward, str) or "__call__", heap)
    elif isinstance(forward, Partial) and forward.site is None:
        forward = forward.function
    # Flax runs a clone, which it sets up anew.
    clone = replaced(module, {}, call.frame) if heap.read(module.cell, SET_UP) is None else module
    inner = call.passing((clone, *call.args[2:]), keywords)
    if not applies:
        notes = len(call.frame.notes)
        # This pass only finds the parameters' shapes, so what it draws is thrown away.
        with separate_ledger(call.frame), gathered(call.frame) as needs:
            inner.to(forward or UNKNOWN)
        check_compact(module, forward, needs, call)
        check_run(needs, call)
        variables = initial_variables(call.frame.take_notes(notes), call)
        for key in keys[:1]:
            consume(key, "init", call)
        return variables if call.short_name == "init" and call.trace is None else UNKNOWN
    with gathered(call.frame) as needs:
        result = run_with_stream(inner, forward or UNKNOWN, keys, "stream", call.get(1, "variables"))
    check_compact(module, forward, needs, call)
    check_run(needs, call)
    return applied(result, call)


class LiftedClass(Opaque):
    """A linen module class under a lifted transform. Its part is the class."""

    detail: Staging


@model(LINEN, "jit remat checkpoint scan")
def _lifted(call: Call) -> Value:
    """Positions count the module, which is not traced. Keywords are left alone."""
    target = call.get(0, "target")
    if target is None:
        return awaiting_function(call)
    if "methods" in call.keywords or len(call.args) > 1 or not call.is_complete:
        return UNKNOWN
    parameters = parameters_of(
        Instance(target, Cell()) if isinstance(target, Class) else target, call.frame.heap
    )
    if parameters is None:
        return UNKNOWN
    names = [
        parameter.arg
        for parameter in (*parameters.definition.positional, *parameters.definition.keyword_only)
    ]
    static = constants_in(call.keywords.get("static_argnums") or Tuple(()), call.frame.heap)
    if static is None or "static_argnames" in call.keywords:
        return UNKNOWN
    # `in_axes` may broadcast all but the carry.
    positions = (0, *(range(2, len(names)) if "in_axes" in call.keywords else static))
    staging = Staging(
        call.name,
        "stage",
        call.site,
        Selection(positions, tuple(names)),
        axes=None,
        types="unknown" if call.short_name == "scan" else "same",
    )
    if isinstance(target, Class):
        return LiftedClass((target,), staging)
    return Staged((target,), staging)


@method(LiftedClass, "__call__")
def _build_lifted(call: Call) -> Value:
    lifted = receiver(call, LiftedClass)
    if not isinstance(lifted.parts[0], Class):
        return UNKNOWN
    module = call.passing(call.args[1:]).to(lifted.parts[0])
    forward = class_member(lifted.parts[0], "__call__", call.frame.heap) or UNKNOWN
    return bind(Staged((forward,), lifted.detail), module)


# NNX

BASES[f"{NNX}.Module"] = Style(
    "NNX module", "nnx", is_custom_tree=True, is_graph=True, methods=f"{NNX}.Module"
)
model(NNX, ACTIVATIONS)(operation)
model(NNX, f"{_LAYERS} Linear LinearGeneral")(layer)
model(NNX, "eval_shape")(shapes_only)
model(NNX, "cond")(control_flow.cond)
model(NNX, "switch")(control_flow.switch)
model(NNX, "fori_loop")(control_flow.fori_loop)
model(NNX, "while_loop")(control_flow.while_loop)
returns(UNKNOWN, NNX, "state display")


@model(NNX, "jit")
def _nnx_jit(call: Call) -> Value:
    return stage(call, call.name, "compile")


@model(NNX, "scan")
def _nnx_scan(call: Call) -> Value:
    return stage(call, call.name, "stage", static=None, axes=None, types="unknown")


@model(NNX, "remat")
def _nnx_remat(call: Call) -> Value:
    return stage(call, call.name, "stage")


@model(NNX, "grad value_and_grad")
def _nnx_grad(call: Call) -> Value:
    return autodiff.differentiate(call, filtered=True)


@model(NNX, "pmap")
def _nnx_pmap(call: Call) -> Value:
    return mapping.parallelise(call)


@model(NNX, "vmap")
def _nnx_vmap(call: Call) -> Value:
    return mapping.vectorise(call, filtered=True)


class Stateful(GraphNode):
    """An optimiser or a set of metrics."""


@model(NNX, "Optimizer ModelAndOptimizer MultiMetric")
def _stateful(call: Call) -> Value:
    return Stateful(cell=Cell())


@method(Stateful, "update")
def _update_in_place(call: Call) -> Value:
    change_in_place(call, UPDATED)
    return UNKNOWN


class Variable(GraphNode):
    """A box around one array."""


@model(NNX, "Param Variable BatchStat Cache Intermediate")
def _variable(call: Call) -> Value:
    if constant(call.keywords.get("ref", FALSE), bool) is not False or not call.is_complete:
        # It may hold a Ref, which a traced function is free to write.
        return UNKNOWN
    return Variable(cell=Cell())


method(Variable, "__setattr__ __setitem__ set_value")(_update_in_place)


class GraphDefinition(Opaque):
    """The static half of a split NNX object. Its part is that object."""


@model(NNX, "split")
def _split(call: Call) -> Value:
    return Tuple((GraphDefinition((first_argument(call),)),), UNKNOWN)


@model(NNX, "merge")
def _merge(call: Call) -> Value:
    graph = first_argument(call)
    if not isinstance(graph, GraphDefinition):
        return UNKNOWN
    # The state may have been stacked or sliced since the split.
    return lift(
        untyped(graph.parts[0], call.frame.heap),
        origin_of(Tuple(tuple(call.args)), call.frame.heap),
        call.frame,
        filtered=True,
    )


class Rngs(GraphNode):
    """Streams of keys."""


@model(NNX, "Rngs")
def _rngs(call: Call) -> Value:
    return Rngs(cell=Cell())


@method(Rngs, "__call__ params dropout default noise")
def _next_key(call: Call) -> Value:
    change_in_place(call, UPDATED)
    return Data("key", computed(call.passing((), {})))
