"""Making arrays from shapes, ranges and Python data, in JAX and in NumPy."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import (
    ANY_ARRAY,
    ANY_SHAPE,
    SCALAR,
    Aval,
    Shape,
    add_axis,
    compare_shapes,
)
from jaxlint.analysis.avals.broadcasting import broadcast_shapes, require_stretch, same
from jaxlint.analysis.avals.call import Call, DTypeRule, ResultRule, ShapeRule, all_dims
from jaxlint.analysis.avals.dims import (
    Size,
    Verdict,
    add_dims,
    best_known,
    floor_divide_dims,
    multiply_dims,
    not_negative,
    subtract_dims,
)
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtype_rules import (
    always,
    chosen,
    converted,
    kept,
    promote_operands,
    promoted,
    warn_of_conversion,
    warn_of_overflow,
)
from jaxlint.analysis.avals.dtypes import DEFAULT, FLOAT, FLOAT32, INT, INT32, NAMED, DType
from jaxlint.analysis.avals.faults import Refused, Undecided
from jaxlint.analysis.avals.operands import (
    LONGEST,
    Number,
    Operand,
    Repeated,
    Result,
    as_array,
    as_dim,
    as_dtype,
    is_scalar,
    is_sequence,
)
from jaxlint.analysis.avals.promotion import to_maybe_weak, to_strong
from jaxlint.analysis.avals.rows import JNP, array_op, op

NUMPY = "numpy"


def _nested_shape(operand: Operand, name: str) -> Shape:
    if isinstance(operand, Repeated):
        # An empty sequence would have no further axes; like a symbol, its length is taken not to be zero.
        return Shape((None, *all_dims(_nested_shape(operand.item, name))))
    if not is_sequence(operand):
        return as_array(operand).shape or ANY_SHAPE
    shapes = [_nested_shape(item, name) for item in operand]
    common = next((shape for shape in shapes if shape.batch is None), None if shapes else SCALAR)
    if common is None:
        raise Undecided
    for shape in shapes:
        if compare_shapes(common, shape) is Verdict.DIFFERENT:
            message = f"Items of shapes {show_shape(common)} and {show_shape(shape)} cannot form one array."
            raise Refused("concatenate", message, "Pad the items to one shape, or concatenate them.", name)
        if shape.batch is None:
            common = Shape(tuple(map(best_known, common.dims, shape.dims)))
    return Shape((len(shapes), *common.dims))


def _leaves(operand: Operand) -> list[Operand]:
    if isinstance(operand, Repeated):
        return _leaves(operand.item)
    return [leaf for item in operand for leaf in _leaves(item)] if is_sequence(operand) else [operand]


def _data_shape(name: str) -> ShapeRule:
    def rule(call: Call) -> Shape:
        shape, rank = _nested_shape(call[name], name), 0 if call["ndmin"] is None else call.integer("ndmin")
        if rank > LONGEST:
            raise Undecided
        return shape if len(shape.dims) >= rank else Shape((1,) * (rank - len(all_dims(shape))) + shape.dims)

    return rule


def _data_dtype(name: str) -> DTypeRule:
    def rule(call: Call) -> DType | None:
        operand = call[name]
        if not is_sequence(operand) and not isinstance(operand, Repeated):
            return call.dtype(name)
        leaves = _leaves(operand)
        dtype = converted(promote_operands(leaves), to_strong) if leaves else FLOAT
        # Whether a weak item adapts to a narrow one depends on how the items are nested.
        kinds = {as_array(leaf).dtype for leaf in leaves}
        if dtype and dtype.width != DEFAULT and len(kinds) > 1 and dtype not in (FLOAT32, INT32):
            return DType(dtype.category, None) if dtype.is_inexact else None
        return dtype

    return rule


def _checked(name: str, rule: DTypeRule) -> DTypeRule:
    """A dtype rule for a function that converts the value of `name`."""

    def checked(call: Call) -> DType | None:
        dtype = rule(call)
        warn_of_overflow(call, name, dtype)
        return dtype

    return checked


def _on_host(rule: DTypeRule) -> DTypeRule:
    """NumPy has no weak dtypes, and promotes mixed ones in its own way."""

    def on_host(call: Call) -> DType | None:
        operands = [leaf for operand in call.operands.values() for leaf in _leaves(operand)]
        if call["dtype"] is None and any(isinstance(operand, Aval) for operand in operands):
            return None
        return converted(rule(call), to_strong)

    return on_host


def _given_shape(call: Call) -> Shape:
    return call.sizes("shape")


def _full(call: Call) -> Shape:
    return require_stretch("fill_value", call.shape("fill_value"), "shape", call.sizes("shape"))


def like(name: str) -> ShapeRule:
    return lambda call: call.shape(name) if call["shape"] is None else call.sizes("shape")


def _full_like_dtype(call: Call) -> DType | None:
    dtype = chosen(promoted("a", to_maybe_weak))(call)
    warn_of_conversion(call, "fill_value", "a", dtype)
    return dtype


def _arange(call: Call) -> Shape:
    start, stop = (0, call["start"]) if call["stop"] is None else (call["start"], call["stop"])
    step = 1 if call["step"] is None else call["step"]
    start, stop, step = (
        int(n) if isinstance(n, float) and n.is_integer() else n for n in (start, stop, step)
    )
    # With fractions the length depends on rounding.
    if type(step) is not int or step == 0 or (call["stop"] is None and step != 1):
        return Shape((None,))
    span = multiply_dims(subtract_dims(as_dim(stop), as_dim(start)), 1 if step > 0 else -1)
    return Shape((not_negative(floor_divide_dims(add_dims(span, abs(step) - 1), abs(step))),))


def _arange_dtype(call: Call) -> DType | None:
    bounds = [call[name] for name in ("start", "stop", "step") if call[name] is not None]
    dtype = promote_operands(bounds) if all(map(is_scalar, bounds)) else None
    return converted(dtype, to_strong) if dtype and dtype.weak else None


def _spaced(call: Call) -> Result:
    if call.flag("retstep") or not is_scalar(call["base"] or 10):
        return None
    ends = [call["start"], call["stop"]]
    dtype = chosen(
        always(FLOAT if all(isinstance(end, int | float | Size | Number) for end in ends) else None)
    )(call)
    shape = broadcast_shapes((name, call.shape(name)) for name in ("start", "stop"))
    if call["axis"] not in (0, -1):
        return Aval(None, dtype)
    return add_axis(Aval(shape, dtype), -1 if call["axis"] else 0, call.size("num"))


def _matrix(call: Call) -> Shape:
    return Shape((call.size("N"), call.size("N" if call["M"] is None else "M")))


def _meshgrid(call: Call) -> Result:
    names = call.items("xi")
    dims = [call.of_rank(name, 1)[0] for name in names]
    if call.flag("sparse") or call["indexing"] not in ("xy", "ij"):
        return (ANY_ARRAY,) * len(names)
    if call["indexing"] == "xy":
        dims[:2] = dims[1::-1]
    return tuple(Aval(Shape(tuple(dims)), call.dtype(name)) for name in names)


def _indices(call: Call) -> Result:
    dims = all_dims(call.sizes("dimensions"))
    return None if call.flag("sparse") else Aval(Shape((len(dims), *dims)))


def _diag_indices(call: Call) -> Result:
    count = call.integer("ndim")
    return (Aval(Shape((call.size("n"),))),) * count if count <= LONGEST else None


def _host_data_shape(name: str) -> ShapeRule:
    """An array of objects or of records takes items of any shape."""
    return lambda call: _data_shape(name)(call) if call["dtype"] is None or as_dtype(call["dtype"]) else None


def _drawn(parameter: str, dtype: DType) -> ResultRule:
    """Without a size, NumPy's samplers give a Python number."""

    def rule(call: Call) -> Result:
        size = call[parameter]
        return Aval(call.sizes(parameter), dtype) if is_scalar(size) or (is_sequence(size) and size) else None

    return rule


_FLOATS, _FILL = chosen(always(FLOAT)), _checked("fill_value", chosen(kept("fill_value")))
_ARRAY, _ASARRAY = _checked("object", chosen(_data_dtype("object"))), _checked("a", chosen(_data_dtype("a")))
_RANGE = "start stop=None step=None dtype=None"
_LINSPACE = "start stop num=50 endpoint=True retstep=False dtype=None axis=0"
op(JNP, "array", "object dtype=None * copy=True ndmin=0", shape=_data_shape("object"), dtype=_ARRAY)
op(JNP, "asarray", "a dtype=None * copy=None", shape=_data_shape("a"), dtype=_ASARRAY)
array_op(JNP, "copy", "a", shape=same("a"), dtype=kept("a"))
op(JNP, "astype", "x dtype * copy=False", shape=same("x"), dtype=lambda call: as_dtype(call["dtype"]))
op(JNP, "zeros ones empty", "shape dtype=None", shape=_given_shape, dtype=_FLOATS, static="shape")
op(JNP, "full", "shape fill_value dtype=None", shape=_full, dtype=_FILL, static="shape")
array_op(JNP, "zeros_like ones_like", "a dtype=None shape=None", shape=like("a"), dtype=chosen(kept("a")))
array_op(
    JNP,
    "empty_like",
    "prototype dtype=None shape=None",
    shape=like("prototype"),
    dtype=chosen(promoted("prototype", to_maybe_weak)),
)
array_op(
    JNP,
    "full_like",
    "a fill_value dtype=None shape=None",
    shape=like("a"),
    dtype=_full_like_dtype,
    no_derivative=True,
)
op(JNP, "arange", _RANGE, shape=_arange, dtype=chosen(_arange_dtype), static="start stop step")
op(JNP, "linspace", _LINSPACE, result=_spaced, static="num")
op(
    JNP,
    "logspace",
    "start stop num=50 endpoint=True base=10.0 dtype=None axis=0",
    result=_spaced,
    static="num",
)
op(JNP, "geomspace", "start stop num=50 endpoint=True dtype=None axis=0", result=_spaced, static="num")
op(JNP, "eye", "N M=None k=0 dtype=None", shape=_matrix, dtype=_FLOATS, static="N M")
op(JNP, "tri", "N M=None k=0 dtype=None", shape=_matrix, static="N M")
op(
    JNP,
    "identity",
    "n dtype=None",
    shape=lambda call: Shape((call.size("n"),) * 2),
    dtype=_FLOATS,
    static="n",
)
op(JNP, "meshgrid", "*xi copy=True sparse=False indexing='xy'", result=_meshgrid)
op(JNP, "indices", "dimensions dtype=None sparse=False", result=_indices, static="dimensions")
op(JNP, "diag_indices", "n ndim=2", result=_diag_indices, static="n")
op(
    JNP,
    "tril_indices triu_indices",
    "n k=0 m=None",
    result=lambda call: (Aval(Shape((None,))),) * 2,
    static="n",
)
op(JNP, "bartlett blackman hamming hanning", "M", shape=lambda call: Shape((call.size("M"),)), static="M")
op(JNP, "kaiser", "M beta", shape=lambda call: Shape((call.size("M"),)), static="M")
for _name, _dtype in NAMED.items():
    if _name not in ("int", "float", "complex"):
        op(
            JNP,
            _name,
            "x",
            shape=_data_shape("x"),
            dtype=_checked("x", always(_dtype)),
            no_derivative=not _dtype.is_inexact,
        )
op(JNP, "int1 int2 int4 uint1 uint2 uint4", "x", no_derivative=True)

op(
    NUMPY,
    "array",
    "object dtype=None * copy=True ndmin=0",
    shape=_host_data_shape("object"),
    dtype=_on_host(_ARRAY),
)
op(NUMPY, "asarray", "a dtype=None", shape=_host_data_shape("a"), dtype=_on_host(_ASARRAY))
op(NUMPY, "zeros ones empty", "shape dtype=None", shape=_given_shape, dtype=_FLOATS)
op(NUMPY, "full", "shape fill_value dtype=None", shape=_given_shape, dtype=_on_host(_FILL))
op(
    NUMPY,
    "zeros_like ones_like",
    "a dtype=None * shape=None",
    shape=like("a"),
    dtype=chosen(promoted("a", to_strong)),
)
op(
    NUMPY,
    "full_like",
    "a fill_value dtype=None * shape=None",
    shape=like("a"),
    dtype=chosen(promoted("a", to_strong)),
)
op(NUMPY, "arange", _RANGE, shape=_arange, dtype=chosen(_arange_dtype))
op(NUMPY, "linspace", _LINSPACE, result=_spaced)
op(NUMPY, "eye", "N M=None k=0 dtype=None", shape=_matrix, dtype=_FLOATS)
op(NUMPY, "identity", "n dtype=None", shape=lambda call: Shape((call.size("n"),) * 2), dtype=_FLOATS)
for _name in ("float32", "float64", "int32", "int64"):
    op(NUMPY, _name, "x", shape=_data_shape("x"), dtype=always(NAMED[_name]))
op(f"{NUMPY}.random", "rand randn", "*sizes", result=_drawn("sizes", FLOAT))
op(f"{NUMPY}.random", "random standard_normal", "size=None", result=_drawn("size", FLOAT))
op(f"{NUMPY}.random", "normal", "loc=0.0 scale=1.0 size=None", result=_drawn("size", FLOAT))
op(f"{NUMPY}.random", "uniform", "low=0.0 high=1.0 size=None", result=_drawn("size", FLOAT))
op(f"{NUMPY}.random", "randint", "low high=None size=None", result=_drawn("size", INT))
