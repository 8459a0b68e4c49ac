"""Shapes and whole array types: comparing them, joining them, and carrying them across transforms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from jaxlint.analysis.avals.dims import Dim, Dims, Size, Symbol, Verdict, all_same, compare_dims
from jaxlint.analysis.avals.dtypes import ANY_KEY, KEY, UINT32, DType, compare_dtypes, join_dtypes

# Leading axes of which nothing is known. Unlike any other symbol, two uses of it need not be equal.
SOME_AXES = Symbol("...")


class Shape(NamedTuple):
    """`dims` are all the axes or, if there is a `batch`, those that follow an unknown number of others."""

    dims: Dims
    batch: Symbol | None = None

    @property
    def rank(self) -> int | None:
        return None if self.batch else len(self.dims)


class Aval(NamedTuple):
    """What is known of an array."""

    shape: Shape | None = None
    dtype: DType | None = None


SCALAR = Shape(())
ANY_SHAPE = Shape((), SOME_AXES)
ANY_ARRAY = Aval()
LEGACY_KEY = Aval(Shape((2,)), UINT32)


def make_aval(shape: Shape | None, dtype: DType | None) -> Aval:
    """An aval that spells an unknown shape as `None`, so that equal knowledge compares equal."""
    return Aval(None if shape == ANY_SHAPE else shape, dtype)


def key_shape(aval: Aval) -> Shape | None:
    """The logical shape of an array of keys, in either style: `()` for a single key."""
    if aval.dtype is None or aval.shape is None:
        return None
    if aval.dtype.category == "key":
        return aval.shape
    if aval.dtype.category == "uint" and aval.shape.dims:
        return Shape(aval.shape.dims[:-1], aval.shape.batch)
    return None


def compare_shapes(a: Shape | None, b: Shape | None) -> Verdict:
    if a is None or b is None:
        return Verdict.UNKNOWN
    shorter, longer = (a, b) if len(a.dims) <= len(b.dims) else (b, a)
    same_length = len(a.dims) == len(b.dims)
    same_batch = a.batch is b.batch and a.batch is not SOME_AXES
    if not same_length and (same_batch or shorter.batch is None):
        return Verdict.DIFFERENT
    leading = Verdict.SAME if same_batch else Verdict.UNKNOWN
    return all_same([leading, *map(compare_dims, reversed(shorter.dims), reversed(longer.dims))])


def compare_shapes_of(a: Aval, b: Aval) -> Verdict:
    """Like `compare_shapes`, but safe for keys of unknown style."""
    if ANY_KEY in (a.dtype, b.dtype):
        # A typed key and a legacy one differ in dtype, so only equal logical shapes can match.
        verdict = compare_shapes(key_shape(a), key_shape(b))
        return Verdict.UNKNOWN if verdict is Verdict.SAME else verdict
    return compare_shapes(a.shape, b.shape)


def compare_avals(a: Aval, b: Aval, x64: bool | None = None) -> Verdict:
    return all_same([compare_shapes_of(a, b), compare_dtypes(a.dtype, b.dtype, x64)])


def join_shapes(a: Shape | None, b: Shape | None) -> Shape | None:
    if a is None or b is None:
        return None
    pairs = zip(reversed(a.dims), reversed(b.dims), strict=False)
    dims = tuple(x if x == y else None for x, y in pairs)[::-1]
    return Shape(dims, a.batch if a.batch is b.batch and len(a.dims) == len(b.dims) else SOME_AXES)


def join(a: Aval, b: Aval) -> Aval:
    """What is true of both. Shapes of unequal rank keep the last axes that they share."""
    if a == b:
        return a
    if ANY_KEY in (a.dtype, b.dtype):
        # Any other array forgets the logical shape, which is not the real one of a legacy key.
        both_keys = {a.dtype, b.dtype} <= {ANY_KEY, KEY}
        return make_aval(join_shapes(a.shape, b.shape), ANY_KEY) if both_keys else ANY_ARRAY
    if (a.dtype == KEY) != (b.dtype == KEY):
        return ANY_ARRAY
    return make_aval(join_shapes(a.shape, b.shape), join_dtypes(a.dtype, b.dtype))


def symbols_of(aval: Aval) -> Iterator[Symbol]:
    if aval.shape is not None:
        if aval.shape.batch not in (None, SOME_AXES):
            yield aval.shape.batch
        yield from (dim.symbol for dim in aval.shape.dims if isinstance(dim, Size))


def rename_symbols(aval: Aval, rename: Callable[[Symbol], Symbol | None]) -> Aval:
    """Replace each symbol, from left to right. One that is renamed to `None` is forgotten."""
    if aval.shape is None:
        return aval
    dims, batch = aval.shape
    if batch is not None and batch is not SOME_AXES:
        batch = rename(batch) or SOME_AXES

    def renamed(dim: Dim) -> Dim:
        if not isinstance(dim, Size):
            return dim
        symbol = rename(dim.symbol)
        return dim._replace(symbol=symbol) if symbol else None

    return make_aval(Shape(tuple(map(renamed, dims)), batch), aval.dtype)


def has_axis(aval: Aval, axis: int) -> bool | None:
    """Whether the array can be mapped over this axis; `None` if that is unknown."""
    if aval.shape is None:
        return None
    count = len(aval.shape.dims)
    if -count <= axis < count:
        return True
    return None if aval.shape.batch or aval.dtype == ANY_KEY else False


def remove_axis(aval: Aval, axis: int) -> tuple[Dim, Aval]:
    """The size of a mapped axis, and what `vmap` or `scan` hands to its function."""
    shape, is_any_key = aval.shape, aval.dtype == ANY_KEY
    if is_any_key and (axis < 0 or not has_axis(aval, axis)):
        return None, ANY_ARRAY
    if shape is None or not has_axis(aval, axis):
        return None, Aval(None, aval.dtype)
    if shape.batch and axis >= 0:
        # The axis may be one of the batch or one of the first `axis + 1` that are known.
        return None, make_aval(Shape(shape.dims[axis + 1 :], SOME_AXES), aval.dtype)
    dims = list(shape.dims)
    size = dims.pop(axis)
    return size, make_aval(Shape(tuple(dims), shape.batch), aval.dtype)


def add_axis(aval: Aval, axis: int, size: Dim) -> Aval:
    """The results of `vmap` or `scan`, stacked along `axis`."""
    shape = aval.shape or ANY_SHAPE
    count = len(shape.dims)
    fits = -count - 1 <= axis <= count
    if aval.dtype == ANY_KEY and (axis < 0 or not fits):
        return ANY_ARRAY
    if not fits:
        return Aval(None, aval.dtype)
    if shape.batch and axis >= 0:
        return make_aval(Shape(shape.dims[axis:], SOME_AXES), aval.dtype)
    at = axis % (count + 1)
    return Aval(Shape((*shape.dims[:at], size, *shape.dims[at:]), shape.batch), aval.dtype)
