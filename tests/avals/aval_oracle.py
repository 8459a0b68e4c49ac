"""Runs an operation in JAX, hides parts of its operands, and checks what the rules still claim."""

import os
import pkgutil

import jax
import jax.numpy as jnp
import numpy as np

from jaxlint.analysis.avals import (
    ANY_KEY,
    KEY,
    LEGACY_KEY,
    SOME_AXES,
    UNKNOWN,
    Aval,
    DType,
    Mismatch,
    Number,
    Repeated,
    Shape,
    Size,
    Symbol,
    key_shape,
    show_aval,
)
from jaxlint.analysis.avals.dtypes import resolve
from jaxlint.analysis.avals.operands import is_sequence

# Set JAXLINT_AVAL_EFFORT=20 for twenty times as many examples, and JAXLINT_AVAL_SEED for other ones.
EFFORT = int(os.environ.get("JAXLINT_AVAL_EFFORT", "1"))
SEED = os.environ.get("JAXLINT_AVAL_SEED", "0")


def real_dtype(dtype, x64):
    if dtype.category == "key":
        return jax.random.key_dtype()
    width = "" if dtype.category == "bool" else resolve(dtype, x64).width
    return jnp.dtype(f"{dtype.variant or dtype.category}{width}")


def function_of(name):
    short = name.rpartition(".")[2]
    if name.startswith("jax.Array.at."):
        return lambda x, index, *args, **keywords: getattr(x.at[index], short)(*args, **keywords)
    if name.startswith("jax.Array."):
        return method_named(short)
    return pkgutil.resolve_name(name)


def method_named(name):
    return lambda x, *args, **keywords: getattr(x, name)(*args, **keywords)


def _substituted(operand, replace):
    if is_sequence(operand):
        return type(operand)(_substituted(item, replace) for item in operand)
    if isinstance(operand, dict):
        return {name: _substituted(item, replace) for name, item in operand.items()}
    return replace(operand)


def run(function, args, keywords, x64, on_host=False, concrete_masks=False, lower=False):
    """The result under `jax.eval_shape`, with a `ShapeDtypeStruct` for each array; the exception, if any."""
    specs, results = [], []

    def is_traced(operand):
        return (
            isinstance(operand, Aval)
            and not on_host
            and not (concrete_masks and operand.dtype.category == "bool" and operand is not args[0])
        )

    def collect(operand):
        if is_traced(operand):
            shape, dtype = operand
            specs.append(jax.ShapeDtypeStruct(shape.dims, real_dtype(dtype, x64), weak_type=dtype.weak))

    def described(result):
        if not isinstance(result, jax.Array | np.ndarray | np.generic):
            return result
        aval = jax.typeof(result)
        return jax.ShapeDtypeStruct(aval.shape, aval.dtype, weak_type=aval.weak_type)

    def call(tracers):
        remaining = iter(tracers)

        def real(operand):
            if is_traced(operand):
                return next(remaining)
            if isinstance(operand, Aval):
                return np.ones(operand.shape.dims, real_dtype(operand.dtype, x64))
            return real_dtype(operand, x64) if isinstance(operand, DType) else operand

        positional, named = _substituted((args, keywords), real)
        result = function(*positional, **named)
        results.append(jax.tree.map(described, result))
        return result if lower else None

    with jax.enable_x64(x64):
        _substituted((args, keywords), collect)
        try:
            jax.jit(call).lower(specs) if lower else jax.eval_shape(call, specs)
        except Exception as error:
            return error
    return results[0]


class Blur:
    """Forgets things about operands at random, and remembers what its symbols stand for."""

    def __init__(self, random, rate):
        self.random, self.rate = random, rate
        self.values, self.symbols = {}, {}

    def now(self, weight=1.0):
        return self.random.random() < self.rate * weight

    def symbol(self, value):
        if value not in self.symbols or self.now(0.3):
            self.symbols[value] = Symbol(f"s{len(self.values)}")
            self.values[self.symbols[value]] = value
        return self.symbols[value]

    def dim(self, size):
        if self.now(0.4):
            return None
        if size < 1 or not self.now(1.5):
            return size
        scale, offset = self.random.choice([(1, 0), (1, 0), (1, 0), (1, 1), (1, -1), (2, 0), (2, 1), (-1, 7)])
        value, remainder = divmod(size - offset, scale)
        return Size(self.symbol(value), scale, offset) if value > 0 and not remainder else size

    def shape(self, dims):
        if not self.now(0.7):
            return Shape(tuple(map(self.dim, dims)))
        cut = self.random.randint(0, len(dims))
        batch = self.random.choice([self.symbol(dims[:cut]), SOME_AXES])
        return None if self.now() else Shape(tuple(map(self.dim, dims[cut:])), batch)

    def dtype(self, dtype):
        if self.now(0.3):
            return None
        if dtype.category in ("key", "bool"):
            return dtype
        dtype = DType(dtype.category, None, dtype.weak) if self.now(0.3) else dtype
        return dtype._replace(weak=None) if self.now(0.3) else dtype

    def __call__(self, operand):
        if self.now(0.2):
            return UNKNOWN
        if isinstance(operand, Aval):
            is_legacy = operand.dtype == LEGACY_KEY.dtype and operand.shape.dims[-1:] == (2,)
            if (is_legacy or operand.dtype == KEY) and self.now():
                return Aval(self.shape(key_shape(operand).dims), ANY_KEY)
            return Aval(self.shape(operand.shape.dims), self.dtype(operand.dtype))
        if is_sequence(operand):
            if (
                operand
                and all(item == operand[0] and type(item) is type(operand[0]) for item in operand)
                and self.now(0.5)
            ):
                return Repeated(self(operand[0]))
            return type(operand)(map(self, operand))
        if isinstance(operand, slice):
            return slice(self(operand.start), self(operand.stop), self(operand.step))
        if type(operand) in (int, float) and self.now(0.3):
            return Number(self.random.choice([None, type(operand).__name__]))
        if type(operand) is int:
            return Number("int") if (dim := self.dim(operand)) is None else dim
        return Number("bool") if type(operand) is bool and self.now(0.3) else operand

    def fits_dim(self, dim, size):
        if isinstance(dim, Size):
            return dim.scale * self.values[dim.symbol] + dim.offset == size
        return dim is None or dim == size

    def fits_shape(self, shape, sizes):
        if shape is None:
            return True
        cut = len(sizes) - len(shape.dims)
        if cut < 0 or not all(map(self.fits_dim, shape.dims, sizes[cut:])):
            return False
        return shape.batch is SOME_AXES or sizes[:cut] == self.values.get(shape.batch, ())

    def fits(self, claim, truth, x64):
        """Whether a rule's claim is true of what JAX did."""
        if claim is None or isinstance(truth, Exception):
            return True
        if isinstance(claim, Mismatch):
            return False
        if isinstance(claim, Aval):
            if not isinstance(truth, jax.ShapeDtypeStruct):
                return False
            if claim.dtype == ANY_KEY:
                is_legacy = truth.dtype == np.uint32 and truth.shape
                return (is_legacy or _is_key(truth)) and self.fits_shape(
                    claim.shape, truth.shape[: -1 if is_legacy else None]
                )
            return self.fits_shape(claim.shape, truth.shape) and fits_dtype(claim.dtype, truth, x64)
        if isinstance(claim, Repeated):
            return isinstance(truth, list | tuple) and all(self.fits(claim.item, item, x64) for item in truth)
        if is_sequence(claim):
            is_alike = isinstance(truth, list | tuple) and len(claim) == len(truth)
            return is_alike and all(self.fits(*pair, x64) for pair in zip(claim, truth, strict=True))
        if isinstance(claim, DType):
            return fits_dtype(claim, jax.ShapeDtypeStruct((), truth), x64)
        return isinstance(truth, int) and (claim == Number("int") or self.fits_dim(claim, truth))


def _is_key(truth):
    return jnp.issubdtype(truth.dtype, jax.dtypes.prng_key)


def fits_dtype(dtype, truth, x64):
    if dtype is None:
        return True
    if dtype.category == "key":
        return _is_key(truth)
    if dtype.weak not in (None, truth.weak_type):
        return False
    if dtype.width is None:
        return str(truth.dtype).replace("bfloat", "float").rstrip("0123456789") == dtype.category
    return truth.dtype == real_dtype(dtype, x64)


def false_claims(rule, args, keywords, truth, x64, random):
    """What `rule(args, keywords)` gets wrong, given the operands in full and then with parts hidden."""
    for rate in (0, 0.1, 0.1, 0.2, 0.2, 0.3, 0.3, 0.5, 0.5):
        blur = Blur(random, rate)
        hidden = [blur(arg) for arg in args], {name: blur(operand) for name, operand in keywords.items()}
        claim = rule(*hidden)
        if not blur.fits(claim, truth, x64):
            shown = f"{brief((args, keywords))} as {brief(hidden) if rate else 'given'}"
            yield f"{shown}, x64={x64}: {brief(claim)}, but {brief(truth)}"
            return


def brief(value):
    def shown(item):
        if isinstance(item, Aval):
            marks = (
                {None: "?", True: "~", False: ""}[item.dtype.weak] + "*" * (item.dtype.width == "default")
                if item.dtype
                else ""
            )
            return show_aval(item) + marks
        if isinstance(item, jax.ShapeDtypeStruct):
            return f"{item.dtype}{list(item.shape)}{'~' * item.weak_type}"
        return item.message if isinstance(item, Mismatch) else item

    return str(_substituted(value, shown)).replace("'", "")
