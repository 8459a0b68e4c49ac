"""`x[index]` and `x.at[index]`."""

from __future__ import annotations

from collections.abc import Sequence

from jaxlint.analysis.avals.applying import attempt
from jaxlint.analysis.avals.aval import ANY_ARRAY, ANY_SHAPE, SCALAR, Aval, Shape, make_aval
from jaxlint.analysis.avals.broadcasting import broadcast_shapes, cannot_stretch
from jaxlint.analysis.avals.call import Call, all_dims
from jaxlint.analysis.avals.dims import (
    Dim,
    Dims,
    add_dims,
    at_least,
    differ,
    floor_divide_dims,
    not_negative,
    smaller,
    subtract_dims,
)
from jaxlint.analysis.avals.display import show_dtype, show_shape
from jaxlint.analysis.avals.dtype_rules import warn_of_conversion
from jaxlint.analysis.avals.dtypes import ANY_KEY, INT
from jaxlint.analysis.avals.faults import Blamed, Refused, Undecided
from jaxlint.analysis.avals.operands import Operand, as_array, as_dim, is_some_number
from jaxlint.analysis.avals.rows import METHOD, op


def _bound(operand: Operand, size: Dim, default: Dim) -> Dim:
    """Where a slice's bound falls on an axis."""
    if operand is None:
        return default
    bound = as_dim(operand)
    if at_least(bound, 0):
        return smaller(bound, size)
    return not_negative(add_dims(size, bound)) if at_least(-1, bound) else None


def slice_length(part: slice, size: Dim) -> Dim:
    start, stop, step = part.start, part.stop, 1 if part.step is None else part.step
    if type(step) is not int or step == 0:
        return None
    if isinstance(size, int) and size >= 0 and all(end is None or type(end) is int for end in (start, stop)):
        start, stop, step = part.indices(size)
        return max(0, -((start - stop) // step))
    if step < 0 and (start is not None or stop is not None):
        return None
    span = not_negative(subtract_dims(_bound(stop, size, size), _bound(start, size, 0)))
    return floor_divide_dims(add_dims(span, abs(step) - 1), abs(step))


def _is_basic(part: Operand) -> bool:
    return part is None or part is Ellipsis or isinstance(part, slice)


def _index_array(part: Operand, name: Blamed) -> tuple[Dims, bool]:
    """The axes of a part that is no slice, and whether it is a mask."""
    if type(part) is list and part and all(type(item) is int for item in part):
        return (len(part),), False
    shape, dtype = Aval(SCALAR, INT) if is_some_number(part) else as_array(part)
    if dtype is None:
        raise Undecided
    if dtype.is_inexact:
        message = f"An index must be an integer or a mask, but this is {show_dtype(dtype)}."
        raise Refused("index", message, "Divide with `//`, or convert with `.astype(int)`.", name)
    dims = all_dims(shape or ANY_SHAPE)
    if not dtype.is_integer and not (dtype.category == "bool" and dims):
        raise Undecided
    return dims, dtype.category == "bool"


def _parts(call: Call) -> Sequence[tuple[Blamed, Operand]]:
    names: Sequence[Blamed] = call.items("index") if type(call["index"]) is tuple else ["index"]
    return [(name, call[name]) for name in names]


def _check_mask(name: Blamed, mask: Dims, axes: Dims, shape: Shape) -> None:
    # An empty mask fits any axis.
    if any(map(differ, mask, axes)) and all(at_least(dim, 1) for dim in mask):
        message = f"A mask of shape {show_shape(Shape(mask))} does not fit an array of {show_shape(shape)}."
        raise Refused(
            "index", message, "Give the mask the sizes of the axes that it selects from.", name, "x"
        )


def _selected(call: Call, shape: Shape) -> Shape:
    """The shape of `x[index]`."""
    parts = _parts(call)
    if isinstance(call["index"], str) and shape.rank is not None:
        message = f"An array of shape {show_shape(shape)} is indexed with a string."
        raise Refused("index", message, "Check that the value is the dict that was meant.", "x", "index")
    arrays = {name: _index_array(part, name) for name, part in parts if not _is_basic(part)}
    used = sum(isinstance(part, slice) for _, part in parts)
    used += sum(len(dims) if is_mask else 1 for dims, is_mask in arrays.values())
    ellipses = [place for place, (_, part) in enumerate(parts) if part is Ellipsis]
    spare = len(shape.dims) - used
    if len(ellipses) > 1 or (shape.batch and (ellipses != [0] or spare < 0)):
        raise Undecided
    if spare < 0:
        message = (
            f"An array of shape {show_shape(shape)} is indexed on {used} {'axes' if used > 1 else 'axis'}."
        )
        raise Refused("index", message, "Use no more indices than the array has axes.", "x", "index")

    axis = 0
    result: list[Dim] = []
    # For each index array: its shape, its place in the index, and how many axes of the result precede it.
    shapes: list[tuple[Blamed, Shape]] = []
    places, preceding = [], []
    for place, (name, part) in enumerate(parts):
        if part is None:
            result.append(1)
        elif part is Ellipsis:
            result += shape.dims[axis : axis + spare]
            axis += spare
        elif isinstance(part, slice):
            result.append(slice_length(part, shape.dims[axis]))
            axis += 1
        else:
            dims, is_mask = arrays[name]
            if is_mask:
                _check_mask(name, dims, shape.dims[axis:], shape)
            elif call["mode"] is None:
                _warn_of_bounds(call, name, shape, axis)
            shapes.append((name, Shape((None,) if is_mask else dims)))
            places.append(place)
            preceding.append(len(result))
            axis += len(dims) if is_mask else 1
    result += shape.dims[axis:]

    gathered = broadcast_shapes(shapes, "Indices of shapes").dims
    if gathered:
        # Index arrays that stand apart put their axes first.
        adjacent = places[-1] - places[0] < len(places)
        if not adjacent and (shape.batch or preceding[0] == preceding[-1]):
            raise Undecided
        at = preceding[0] if adjacent else 0
        result[at:at] = gathered
    return Shape(tuple(result), shape.batch)


def _warn_of_bounds(call: Call, name: Blamed, shape: Shape, axis: int) -> None:
    position, size = as_dim(call[name]), shape.dims[axis]
    if at_least(position, size) or at_least(-1, add_dims(position, size)):
        message = f"An index is out of bounds for an axis of shape {show_shape(shape)}."
        if isinstance(position, int):
            message = f"Index {position} is out of bounds for its axis of shape {show_shape(shape)}."
        remedy = "JAX clamps such a read and drops such a write. Use an index within the axis."
        call.warn("out-of-bounds", message, remedy, name, "x")


def _get_keys(call: Call, keys: Aval) -> Aval:
    """Keys of unknown style can be followed while the index stays within their logical axes."""
    if keys.shape is None or any(part is Ellipsis for _, part in _parts(call)):
        return ANY_ARRAY
    try:
        return Aval(_selected(call, keys.shape), ANY_KEY)
    except Refused:
        return ANY_ARRAY


def _get(call: Call) -> Aval:
    array = call["x"]
    if not isinstance(array, Aval):
        raise Undecided
    if array.dtype == ANY_KEY:
        return _get_keys(call, array)
    return make_aval(attempt(lambda call: _selected(call, call.shape("x")), call), array.dtype)


def _check_written(call: Call) -> None:
    target, value = _selected(call, call.shape("x")), call.shape("values")
    # Any value may be written into an empty selection.
    if cannot_stretch(value, target) and all(at_least(dim, 1) for dim in target.dims) and not target.batch:
        message = f"A value of shape {show_shape(value)} is written to a part of shape {show_shape(target)}."
        raise Refused("update", message, "Reshape the value, or change the index.", "values", "x", "index")


def _write(call: Call) -> Aval:
    attempt(_check_written, call)
    warn_of_conversion(call, "values", "x", call.dtype("x"))
    return call.array("x")


def _write_computed(call: Call) -> Aval:
    """`divide` and `power` compute with the whole array, which may change its dtype."""
    attempt(_check_written, call)
    shape, dtype = call.array("x")
    return Aval(shape, dtype if dtype and dtype.is_inexact and dtype.weak is False else None)


_OPTIONS = "* mode=None indices_are_sorted=False unique_indices=False"
op(METHOD, "__getitem__", "x index", result=_get)
op(f"{METHOD}.at", "get", f"x index {_OPTIONS} fill_value=None", result=_get)
op(f"{METHOD}.at", "set add subtract multiply mul min max", f"x index values {_OPTIONS}", result=_write)
op(f"{METHOD}.at", "divide power", f"x index values {_OPTIONS}", result=_write_computed)
op(f"{METHOD}.at", "apply", f"x index func {_OPTIONS}", result=lambda call: call.array("x"))
