"""Optax, and the optimisers among JAX's examples."""

from __future__ import annotations

from jaxlint.analysis.detect.contracts.pytrees import check_same_tree
from jaxlint.analysis.detect.demands import computed, origin_of
from jaxlint.analysis.detect.frameworks.filtering import check_filtered
from jaxlint.analysis.detect.frameworks.lost_state import check_state_kept
from jaxlint.analysis.detect.frameworks.updates import as_new_state, check_params_given, check_updates
from jaxlint.analysis.libraries.jax.operations import operation
from jaxlint.analysis.libraries.registry import first_argument, method, model, receiver, words
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.values.base import (
    HOST,
    UNKNOWN,
    Const,
    Data,
    Function,
    Opaque,
    Partial,
    Tuple,
    Value,
    constant,
)
from jaxlint.analysis.values.cells import Cell

OPTAX = "optax"
# A slot of the cell of an optimiser's state: the parameters that its moments mirror.
_PARAMETERS = ("parameters",)
_WITHOUT_MOMENTS = ("sgd", "scale_by_schedule", "scale_by_learning_rate")
_NEED_PARAMETERS = words("adamw adadelta adafactor lamb lars lion nadamw novograd")
# Each takes a learning rate, or a schedule, first.
OPTIMISERS = (
    "sgd adam adamw adagrad adadelta adafactor adabelief adamax amsgrad lamb "
    "lars lion nadam nadamw novograd radam "
    "rmsprop yogi scale_by_schedule scale_by_learning_rate"
)
LOSSES = (
    "softmax_cross_entropy softmax_cross_entropy_with_integer_labels sigmoid_binary_cross_entropy l2_loss "
    "huber_loss squared_error cosine_similarity cosine_distance global_norm"
)
model(OPTAX, LOSSES)(operation)
model(f"{OPTAX}.losses", LOSSES.removesuffix(" global_norm"))(operation)


class Optimiser(Opaque):
    """Its parts are the name of a link that needs the parameters, if one does, and then its schedules.

    Its detail says whether its state mirrors the parameters.
    """

    detail: bool

    @property
    def why_untraceable(self) -> str:
        return "an Optax optimiser, which is a pair of functions"


@model(OPTAX, OPTIMISERS)
def _optimiser(call: Call) -> Value:
    rate = call.get(0, "learning_rate") or call.keywords.get("step_size_fn")
    needed_by = Const(call.short_name) if call.short_name in _NEED_PARAMETERS else HOST
    schedules = (rate,) if isinstance(rate, Function | Partial) else ()
    return Optimiser((needed_by, *schedules), call.short_name not in _WITHOUT_MOMENTS)


@model(OPTAX, "adamaxw adan fromage add_decayed_weights scale_by_trust_ratio adaptive_grad_clip")
def _reads_parameters(call: Call) -> Value:
    return Optimiser((Const(call.short_name),), False)


@model(OPTAX, "chain")
def _chain(call: Call) -> Value:
    links = [link for link in call.args if isinstance(link, Optimiser)]
    needed_by = next((link.parts[0] for link in links if constant(link.parts[0], str)), HOST)
    schedules = (schedule for link in links for schedule in link.parts[1:])
    return Optimiser((needed_by, *schedules), any(link.detail for link in links))


@method(Optimiser, "init")
def _init(call: Call) -> Value:
    state = Cell()
    if receiver(call, Optimiser).detail:
        state.slots[_PARAMETERS] = call.get(1, "params") or UNKNOWN
        remedy = "give it the arrays alone: `eqx.filter(model, eqx.is_inexact_array)`"
        check_filtered(call.get(1, "params"), f"`{call.callee_text}`", remedy, call)
    return Data("unknown", None, state)


@method(Optimiser, "update")
def _update(call: Call) -> Value:
    optimiser = receiver(call, Optimiser)
    # A schedule is given the step count, which is part of the optimiser's state.
    count = Data("array", origin_of(call.get(2, "state") or UNKNOWN, call.frame.heap))
    check_params_given(constant(optimiser.parts[0], str), call)
    for schedule in optimiser.parts[1:]:
        call.invoke(schedule, count)
    state, gradients = call.get(2, "state"), call.get(1, "updates")
    if optimiser.detail:
        check_state_kept(state, call)
    parameters = (
        call.frame.heap.read(state.cell, _PARAMETERS) if isinstance(state, Data) and state.cell else None
    )
    if parameters and gradients:
        names = "the tree that the state was made for", call.describe(gradients)
        # Each must be a prefix of the other.
        if check_same_tree(parameters, gradients, names, call):
            check_same_tree(gradients, parameters, names[::-1], call)
    origin = computed(call)
    return Tuple((Data("tree", origin), as_new_state(Data("maybe" if origin else "unknown", origin))))


@model(OPTAX, "apply_updates incremental_update")
def _apply_updates(call: Call) -> Value:
    call.returns_update_of(first_argument(call))
    if call.short_name == "apply_updates":
        check_updates(call.get(1, "updates"), call)
    return Data("tree", computed(call))


class OwnTransformation(Opaque):
    """Its parts are the `init` and `update` that a project wrote."""


@model(OPTAX, "GradientTransformation GradientTransformationExtraArgs")
def _own_transformation(call: Call) -> Value:
    return OwnTransformation((call.get(0, "init") or UNKNOWN, call.get(1, "update") or UNKNOWN))


@method(OwnTransformation, "init.getter update.getter")
def _own_function(call: Call) -> Value:
    pair = receiver(call, OwnTransformation)
    return pair.parts[call.name.endswith("update.getter")]


class ExampleUpdate(Opaque):
    """The update function of an optimiser among JAX's examples. Its part is the schedule."""


@model("jax.example_libraries.optimizers", "sgd momentum nesterov adagrad rmsprop adam adamax")
def _example_optimiser(call: Call) -> Value:
    schedule = call.get(0, "step_size")
    update = ExampleUpdate((schedule,)) if isinstance(schedule, Function | Partial) else UNKNOWN
    return Tuple((UNKNOWN, update, UNKNOWN))


@method(ExampleUpdate, "__call__")
def _example_update(call: Call) -> Value:
    update = receiver(call, ExampleUpdate)
    call.invoke(update.parts[0], call.get(1) or UNKNOWN)
    return UNKNOWN
