"""`jax.random`: keys of both styles, and the shapes of samples."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import (
    ANY_SHAPE,
    LEGACY_KEY,
    SCALAR,
    Aval,
    Shape,
    key_shape,
    make_aval,
)
from jaxlint.analysis.avals.broadcasting import broadcast_shapes, require_stretch
from jaxlint.analysis.avals.call import Call, DTypeRule, ResultRule, ShapeRule, all_dims, extended, spliced
from jaxlint.analysis.avals.dims import differ
from jaxlint.analysis.avals.display import show_aval, show_shape
from jaxlint.analysis.avals.dtype_rules import always, chosen, converted
from jaxlint.analysis.avals.dtypes import ANY_KEY, BOOL, FLOAT, INT, KEY, UINT, UINT32, DType
from jaxlint.analysis.avals.faults import Refused
from jaxlint.analysis.avals.operands import Result, is_scalar, is_sequence
from jaxlint.analysis.avals.promotion import to_maybe_weak
from jaxlint.analysis.avals.rows import RANDOM, op


def _single_key(call: Call) -> Aval:
    """The key that the call uses, which must be exactly one."""
    key = call["key"]
    if is_scalar(key):
        raise Refused("key", "A number is given where a key is needed.", "Use `jax.random.key(seed)`.", "key")
    if is_sequence(key):
        raise Refused("key", "A sequence is given where one key is needed.", "Pass one key, first.", "key")
    if not isinstance(key, Aval) or key.dtype is None:
        return Aval(SCALAR, ANY_KEY)
    if key.dtype.category not in ("key", "uint") or (key.dtype.category == "uint" and key.shape == SCALAR):
        message = f"An array of {show_aval(key)} is given where a key is needed."
        raise Refused("key", message, "Make keys with `jax.random.key` and `jax.random.split`.", "key")
    shape = key_shape(key)
    if shape and shape.dims:
        message = f"A batch of keys, of shape {show_shape(shape)}, is given where one key is needed."
        raise Refused("key", message, "Unpack or index the keys, or map over them with `jax.vmap`.", "key")
    if key.dtype.category == "key":
        return Aval(SCALAR, key.dtype)
    return Aval(Shape(call.last("key", 1)[1]), UINT32)


def _split(call: Call) -> Result:
    key, count = _single_key(call), call.sizes("num")
    # An unknown `num` may be a tuple.
    return make_aval(extended(count, *(key.shape or SCALAR).dims), key.dtype)


def _seeded(default: Aval) -> ResultRule:
    def rule(call: Call) -> Result:
        call.of_rank("seed", 0)
        return default if call["impl"] is None or default.dtype == KEY else Aval(SCALAR, ANY_KEY)

    return rule


def _key_data(call: Call) -> Result:
    keys = call["keys"]
    shape = key_shape(keys) if isinstance(keys, Aval) else None
    return Aval(extended(shape or ANY_SHAPE, None), UINT32)


def _sampled(parameters: str = "") -> ShapeRule:
    """The distribution's parameters broadcast to `shape`, or with each other if it is `None`."""
    names = parameters.split()

    def rule(call: Call) -> Shape:
        _single_key(call)
        if call["shape"] is None:
            return broadcast_shapes((name, call.shape(name)) for name in names)
        shape = call.sizes("shape")
        for name in names:
            require_stretch(name, call.shape(name), "shape", shape)
        return shape

    return rule


def _uniform(call: Call) -> Shape:
    """Unlike other samplers, this one lets its bounds have some extra axes of size 1."""
    _single_key(call)
    shape, low, high = call.sizes("shape"), call.shape("minval"), call.shape("maxval")
    extra = high.dims[: max(0, len(high.dims) - len(shape.dims))]
    if not any(differ(dim, 1) for dim in extra):
        high = Shape(high.dims[len(extra) :])
    require_stretch("maxval", high, "shape", shape)
    if shape.dims or any(differ(dim, 1) for dim in low.dims):
        return require_stretch("minval", low, "shape", shape)
    return broadcast_shapes([("shape", shape), ("minval", low)])


def _keyed(rule: ShapeRule) -> ShapeRule:
    return lambda call: _single_key(call) and rule(call)


def _categorical(call: Call) -> Shape:
    if call["shape"] is not None:
        return call.sizes("shape")
    return spliced(call.shape("logits"), call.axis("logits"))


def _choice(call: Call) -> Shape:
    shape = call.sizes("shape")
    if call.shape("a") == SCALAR:
        return shape
    return spliced(Shape(call.dims("a")), call.axis("a"), *all_dims(shape))


def _permutation(call: Call) -> Shape:
    shape = call.shape("x")
    if shape == SCALAR:
        return Shape((call.size("x"),))
    return shape if shape.dims else ANY_SHAPE


def _population_dtype(name: str) -> DTypeRule:
    def rule(call: Call) -> DType | None:
        shape = call.shape(name)
        return (
            DType("int", None, None)
            if shape == SCALAR
            else converted(call.dtype(name), to_maybe_weak)
            if shape.dims
            else None
        )

    return rule


def _dirichlet(call: Call) -> Shape:
    batch, last = call.last("alpha", 1)
    return extended(batch if call["shape"] is None else call.sizes("shape"), *last)


def _multivariate_normal(call: Call) -> Shape:
    (means, last), (covariances, square) = call.last("mean", 1), call.last("cov", 2)
    if any(differ(size, last[0]) for size in square):
        shapes = (
            f"{show_shape(call.shape('cov'))} does not fit a mean of shape {show_shape(call.shape('mean'))}"
        )
        raise Refused(
            "size", f"A covariance of shape {shapes}.", "Make it square, of the mean's size.", "cov", "mean"
        )
    if call["shape"] is not None:
        return extended(call.sizes("shape"), *last)
    return extended(broadcast_shapes([("mean", means), ("cov", covariances)], "The leading axes"), *last)


def _sampler(names: str, parameters: str, shape: ShapeRule, dtype: DTypeRule | None = None) -> None:
    op(RANDOM, names, f"key {parameters}", shape=shape, dtype=dtype, static="shape")


_FLOATS, _INTS = chosen(always(FLOAT)), chosen(always(INT))
_OPTIONAL = "shape=None dtype=None"
op(RANDOM, "key", "seed * impl=None", result=_seeded(Aval(SCALAR, KEY)))
op(RANDOM, "PRNGKey", "seed * impl=None", result=_seeded(LEGACY_KEY))
op(RANDOM, "split", "key num=2", result=_split, static="num")
op(RANDOM, "fold_in", "key data", result=_single_key)
op(RANDOM, "clone", "key", result=lambda call: key if isinstance(key := call["key"], Aval) else None)
op(RANDOM, "key_data", "keys", result=_key_data)
op(
    RANDOM,
    "wrap_key_data",
    "key_bits_array",
    shape=lambda call: call.last("key_bits_array", 1)[0],
    dtype=always(KEY),
)
_sampler(
    "normal cauchy exponential gumbel laplace logistic maxwell", "shape=() dtype=None", _sampled(), _FLOATS
)
_sampler("bits", "shape=() dtype=None", _sampled(), chosen(always(UINT)))
_sampler("rademacher", "shape=() dtype=None", _sampled(), _INTS)
_sampler("uniform", "shape=() dtype=None minval=0.0 maxval=1.0", _uniform, _FLOATS)
_sampler("randint", "shape minval maxval dtype=None", _sampled("minval maxval"), _INTS)
_sampler("bernoulli", "p=0.5 shape=None", _sampled("p"), always(BOOL))
_sampler("truncated_normal", f"lower upper {_OPTIONAL}", _sampled("lower upper"), _FLOATS)
_sampler("beta", f"a b {_OPTIONAL}", _sampled("a b"), _FLOATS)
_sampler("gamma loggamma", f"a {_OPTIONAL}", _sampled("a"), _FLOATS)
_sampler("chisquare", f"df {_OPTIONAL}", _sampled("df"), _FLOATS)
_sampler("t", f"df {_OPTIONAL}", _keyed(lambda call: call.sizes("shape")), _FLOATS)
_sampler("poisson", f"lam {_OPTIONAL}", _sampled("lam"), _INTS)
_sampler("geometric", f"p {_OPTIONAL}", _sampled("p"), _INTS)
_sampler("binomial", f"n p {_OPTIONAL}", _sampled("n p"))
_sampler("pareto", f"b {_OPTIONAL}", _sampled("b"), _FLOATS)
_sampler("rayleigh", f"scale {_OPTIONAL}", _sampled("scale"), _FLOATS)
_sampler("wald", f"mean {_OPTIONAL}", _sampled("mean"), _FLOATS)
_sampler("categorical", "logits axis=-1 shape=None", _keyed(_categorical), always(DType("int", None)))
_sampler("choice", "a shape=() replace=True p=None axis=0", _keyed(_choice), _population_dtype("a"))
_sampler("dirichlet", f"alpha {_OPTIONAL}", _keyed(_dirichlet), _FLOATS)
_sampler("multivariate_normal", f"mean cov {_OPTIONAL} method='cholesky'", _keyed(_multivariate_normal))
op(
    RANDOM,
    "permutation",
    "key x axis=0 independent=False",
    shape=_keyed(_permutation),
    dtype=_population_dtype("x"),
)
