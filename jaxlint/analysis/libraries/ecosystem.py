"""Libraries that need only a few models each: Chex, einops, Diffrax, NumPyro, Pallas and checkify."""

from __future__ import annotations

from jaxlint.analysis.detect.contracts.control_flow import check_vector_field
from jaxlint.analysis.detect.contracts.signatures import check_arity
from jaxlint.analysis.detect.demands import computed
from jaxlint.analysis.detect.keys.ledger import consume
from jaxlint.analysis.detect.shapes.assertions import assume_shape
from jaxlint.analysis.detect.transforming import Tracing
from jaxlint.analysis.libraries.jax import control_flow
from jaxlint.analysis.libraries.nn.haiku import Pair
from jaxlint.analysis.libraries.python import stdlib
from jaxlint.analysis.libraries.registry import DEFAULTS, first_argument, method, model, returns
from jaxlint.analysis.libraries.wrappers import unwrap, wrap
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.iteration import iterate
from jaxlint.analysis.machine.retyping import retyped, shape_only
from jaxlint.analysis.values.base import (
    NONE,
    NUMBER,
    TRACEABLE,
    UNKNOWN,
    Data,
    Function,
    Opaque,
    Partial,
    Tuple,
    Value,
    Wrapper,
)
from jaxlint.analysis.values.classes import Instance, Style
from jaxlint.analysis.values.objects import Applied, Transformed

# Chex. Its `Array` admits NumPy arrays, so it is no hint.

DEFAULTS["chex"] = lambda call: UNKNOWN
model("chex.dataclass", "replace")(stdlib.replace)


@model("chex", "dataclass")
def _chex_dataclass(call: Call) -> Value:
    style = Style(
        "Chex dataclass",
        "record",
        has_fields=True,
        is_tree=True,
        methods="chex.dataclass",
        update="{object}.replace({name}=...)",
    )
    return stdlib.as_dataclass(call, style)


@model("chex", "assert_shape assert_rank")
def _assert_shape(call: Call) -> Value:
    if len(call.args) == 2:
        assume_shape(call.args[0], call.args[1], call.short_name == "assert_rank", call)
    return NONE


@model("einops", "rearrange reduce repeat einsum")
def _einops(call: Call) -> Value:
    source = first_argument(call)
    if isinstance(source, Data) and source.kind in TRACEABLE and source.origin is not None:
        return Data("array", source.origin)
    return (
        Data(source.kind)
        if isinstance(source, Data) and source.aval and source.kind in ("array", "numpy")
        else UNKNOWN
    )


# Diffrax traces a vector field, with the time and the state, however it is called.


class Term(Opaque):
    """Its parts are its vector fields. Its detail says whether it is one ODE, whose field gives a state."""

    detail: bool


@model("diffrax", "ODETerm ControlTerm")
def _term(call: Call) -> Value:
    return Term((call.get(0, "vector_field") or UNKNOWN,), call.short_name == "ODETerm")


@model("diffrax", "MultiTerm")
def _terms(call: Call) -> Value:
    terms = [term for term in call.args if isinstance(term, Term)]
    return Term(tuple(field for term in terms for field in term.parts), False)


def _run_field(call: Call, field: Value, traced: list[Value], others: list[Value]) -> Value:
    if isinstance(field, Function | Partial | Instance | Wrapper | Pair):
        with Tracing(call, call.name, "loop", call.site, field) as tracing:
            args = [tracing.argument(value, index) for index, value in enumerate(traced)]
            return call.invoke(field, *args, *others)
    return UNKNOWN


@model("diffrax", "diffeqsolve")
def _solve(call: Call) -> Value:
    terms = call.get(0, "terms")
    for field in terms.parts if isinstance(terms, Term) else ():
        state, args = (
            call.get(5, "y0") or UNKNOWN,
            call.get(6, "args") or (NONE if call.is_complete else UNKNOWN),
        )
        if check_arity(field, 3, call.name, call, "(t, y, args)"):
            # JAX may promote the state's dtype to that of the times.
            slope = _run_field(call, field, [NUMBER, retyped(state, shape_only, call.frame.heap)], [args])
            if isinstance(terms, Term) and terms.detail:
                check_vector_field(state, slope, field, call)
    return UNKNOWN


@model("diffrax", "Event")
def _event(call: Call) -> Value:
    _run_field(call, call.get(0, "cond_fn") or UNKNOWN, [NUMBER, UNKNOWN], [UNKNOWN])
    return UNKNOWN


@model("jax.scipy.sparse.linalg", "cg gmres bicgstab")
def _solve_iteratively(call: Call) -> Value:
    _run_field(call, call.get(0, "A") or UNKNOWN, [call.get(1, "b") or UNKNOWN], [])
    return Tuple((Data("tree", computed(call)), UNKNOWN))


@model("jax.experimental.ode", "odeint")
def _odeint(call: Call) -> Value:
    if len(call.args) > 2 and call.more is None:
        _run_field(call, call.args[0], [call.args[1], NUMBER, *call.args[3:]], [])
    return Data("tree", computed(call))


@model("jax.scipy.optimize", "minimize")
def _minimize(call: Call) -> Value:
    extra = iterate(call.get(2, "args") or Tuple(()), call.frame)
    if extra.rest is None:
        _run_field(call, call.get(0, "fun") or UNKNOWN, [Data("array")], list(extra.items))
    return UNKNOWN


# NumPyro's samplers compile a model, with its latent values traced and its arguments as they are.

model("numpyro.contrib.control_flow", "scan")(control_flow.scan)
returns(UNKNOWN, "numpyro", "plate factor param")


@model("numpyro", "sample")
def _sample(call: Call) -> Value:
    consume(call.keywords.get("rng_key"), "draw", call)
    if "obs" in call.keywords or not call.is_complete or call.staging is None:
        return UNKNOWN
    return Data("array", computed(call.passing((), {})))


@model("numpyro", "deterministic")
def _deterministic(call: Call) -> Value:
    return call.get(1, "value") or UNKNOWN


class SamplerModel(Transformed):
    """A NumPyro model that a sampler has been given."""


@model("numpyro.infer", "NUTS HMC SA BarkerMH SVI")
def _inference(call: Call) -> Value:
    function = call.get(0, "model")
    if isinstance(function, Function | Partial):
        wrap(SamplerModel, function, Applied("NumPyro", call.site), call)
    return UNKNOWN


@method(SamplerModel, "__call__")
def _call_model(outer: Call) -> Value:
    wrapper, call = unwrap(outer, SamplerModel)
    with Tracing(call, wrapper.detail.name, "contract", wrapper.detail.site, wrapper.parts[0], axes=None):
        call.to(wrapper.parts[0])
    return UNKNOWN


# Pallas hands a kernel Refs, for its inputs, outputs and scratch space.

PALLAS = "jax.experimental.pallas"
returns(UNKNOWN, PALLAS, "BlockSpec ds dslice cdiv num_programs store debug_print")


@model(PALLAS, "pallas_call")
def _pallas_call(call: Call) -> Value:
    kernel = call.get(0, "kernel")
    if kernel is None:
        return UNKNOWN
    with Tracing(call, "pallas_call", "stage", call.site, kernel, axes=None) as tracing:
        inner = call.passing((), {})
        inner.more, inner.more_keywords = Data("ref"), None
        if tracing.parameters is not None:
            inner.to(kernel)
    return UNKNOWN


@model(PALLAS, "program_id load")
def _kernel_value(call: Call) -> Value:
    return Data("array", computed(call.passing((), {})))


class When(Opaque):
    """A decorator that runs its function at once, under a condition."""


@model(PALLAS, "when")
def _when(call: Call) -> Value:
    return When()


@method(When, "__call__")
def _run_when(call: Call) -> Value:
    call.invoke(call.args[-1])
    return UNKNOWN


class Checkified(Wrapper):
    """A function that also returns its errors."""


@model("jax.experimental.checkify", "checkify")
def _checkify(call: Call) -> Value:
    return Checkified((first_argument(call),))


@method(Checkified, "__call__")
def _call_checkified(outer: Call) -> Value:
    wrapper, call = unwrap(outer, Checkified)
    return Tuple((UNKNOWN, call.to(wrapper.parts[0])))


returns(NONE, "jax.experimental.checkify", "check debug_check")
