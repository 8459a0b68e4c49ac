"""`jax.nn`, and the losses of Optax."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import ANY_SHAPE, Aval, Shape
from jaxlint.analysis.avals.broadcasting import broadcast, broadcast_shapes, clash, require_equal, same
from jaxlint.analysis.avals.call import Call, DTypeRule, ShapeRule, spliced
from jaxlint.analysis.avals.dims import floor_divide_dims
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtype_rules import always, chosen, require_category
from jaxlint.analysis.avals.dtypes import FLOAT, DType
from jaxlint.analysis.avals.faults import Refused, Undecided
from jaxlint.analysis.avals.operands import UNKNOWN
from jaxlint.analysis.avals.rows import NN, op
from jaxlint.analysis.avals.table.axes import over_axes, with_new_axes


def _one_hot(call: Call) -> Shape:
    return with_new_axes(call.shape("x"), [call.integer("axis")], "x", call.size("num_classes"))


def _glu(call: Call) -> Shape:
    shape, place = call.shape("x"), call.axis("x")
    return spliced(shape, place, floor_divide_dims(shape.dims[place], 2))


def _softmax(call: Call) -> Shape | None:
    return over_axes("x")(call) if call["where"] is None else broadcast("x where")(call)


def _if_floating(name: str) -> DTypeRule:
    """Activations keep a floating dtype, and treat others each in its own way."""

    def rule(call: Call) -> DType | None:
        dtype = call.dtype(name)
        is_plain = all(
            not isinstance(operand, Aval) and operand is not UNKNOWN
            for other, operand in call.operands.items()
            if other != name
        )
        return dtype if is_plain and dtype and dtype.category == "float" and dtype.weak is False else None

    return rule


def _summed_over_classes(first: str, second: str) -> ShapeRule:
    def rule(call: Call) -> Shape:
        shape = broadcast(f"{first} {second}")(call) or ANY_SHAPE
        return Shape(shape.dims[:-1], shape.batch) if shape.dims else ANY_SHAPE

    return rule


def _with_integer_labels(call: Call) -> Shape:
    require_category(call, "labels", "int uint bool", "Use `softmax_cross_entropy` for one-hot labels.")
    (batch, _), labels = call.last("logits", 1), call.shape("labels")
    if None not in (batch.rank, labels.rank) and (
        batch.rank != labels.rank or any(map(clash, batch.dims, labels.dims))
    ):
        logits = show_shape(call.shape("logits"))
        message = f"Logits of shape {logits} do not fit labels of shape {show_shape(labels)}."
        raise Refused(
            "size", message, "Labels have the shape of the logits, less the last axis.", "logits", "labels"
        )
    return broadcast_shapes([("logits", batch), ("labels", labels)])


def _errors(call: Call) -> Shape:
    if not isinstance(call["predictions"], Aval):
        raise Undecided
    return (
        call.shape("predictions")
        if call["targets"] is None
        else require_equal(call, "predictions", "targets")
    )


_X = _if_floating("x")
op(
    NN,
    "relu relu6 selu sigmoid silu swish softplus soft_sign log_sigmoid mish tanh "
    "hard_tanh hard_sigmoid hard_silu hard_swish",
    "x",
    shape=same("x"),
    dtype=_X,
)
op(NN, "elu celu", "x alpha=1.0", shape=broadcast("x alpha"), dtype=_X)
op(NN, "leaky_relu", "x negative_slope=0.01", shape=broadcast("x negative_slope"), dtype=_X)
op(NN, "gelu", "x approximate=True", shape=same("x"), dtype=_X)
op(NN, "glu", "x axis=-1", shape=_glu, dtype=_X)
op(NN, "softmax log_softmax", "x axis=-1 where=None", shape=_softmax, dtype=_X, static="axis")
op("jax.scipy.special", "softmax log_softmax", "x * axis=None", shape=over_axes("x"), dtype=_X)
op(NN, "standardize", "x axis=-1", shape=over_axes("x"), dtype=_X)
op(
    NN,
    "one_hot",
    "x num_classes * dtype=None axis=-1",
    shape=_one_hot,
    dtype=chosen(always(FLOAT)),
    static="num_classes",
    no_derivative=True,
)
op(
    f"{NN}.initializers",
    "zeros ones",
    "key shape dtype=None",
    shape=lambda call: call.sizes("shape"),
    dtype=chosen(always(FLOAT)),
)

for _module in ("optax", "optax.losses"):
    op(_module, "squared_error l2_loss", "predictions targets=None", shape=_errors)
    op(_module, "huber_loss log_cosh", "predictions targets=None", shape=broadcast("predictions targets"))
    op(
        _module,
        "sigmoid_binary_cross_entropy sigmoid_focal_loss",
        "logits labels",
        shape=broadcast("logits labels"),
    )
    op(_module, "hinge_loss", "predictor_outputs targets", shape=broadcast("predictor_outputs targets"))
    op(
        _module,
        "softmax_cross_entropy safe_softmax_cross_entropy",
        "logits labels",
        shape=_summed_over_classes("logits", "labels"),
    )
    op(_module, "softmax_cross_entropy_with_integer_labels", "logits labels", shape=_with_integer_labels)
    op(
        _module,
        "kl_divergence",
        "log_predictions targets",
        shape=_summed_over_classes("log_predictions", "targets"),
    )
    op(
        _module,
        "cosine_similarity cosine_distance",
        "predictions targets * epsilon=0.0",
        shape=_summed_over_classes("predictions", "targets"),
    )
    op(_module, "smooth_labels", "labels alpha", shape=broadcast("labels alpha"))
