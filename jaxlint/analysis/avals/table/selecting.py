"""Taking, searching and counting. The size of many of these results depends on values."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import Aval, Shape, make_aval
from jaxlint.analysis.avals.broadcasting import broadcast_dims, clash, same
from jaxlint.analysis.avals.call import Call, all_dims, extended, place_of, spliced
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtype_rules import always, converted, promoted
from jaxlint.analysis.avals.dtypes import BOOL, DType
from jaxlint.analysis.avals.faults import Refused
from jaxlint.analysis.avals.operands import Repeated, Result, is_sequence
from jaxlint.analysis.avals.promotion import to_maybe_weak
from jaxlint.analysis.avals.rows import JNP, array_op, op

_SOME_INT = DType("int", None, None)


def _sized(call: Call) -> Shape:
    return Shape((call.size("size"),))


def nonzero(call: Call, name: str = "a") -> Result:
    item, rank = Aval(_sized(call), _SOME_INT), call.shape(name).rank
    return (item,) * rank if rank else Repeated(item)


def _take(call: Call) -> Shape:
    indices = call.dims("indices")
    return Shape(indices) if call["axis"] is None else spliced(call.shape("a"), call.axis("a"), *indices)


def _take_along_axis(call: Call) -> Shape:
    if call["axis"] is None:
        return Shape(call.of_rank("indices", 1))
    array, indices = call.shape("arr"), call.shape("indices")
    rank = len(all_dims(array) if indices.batch else indices.dims)
    if array.rank not in (None, rank):
        message = f"Shapes {show_shape(array)} and {show_shape(indices)} must have one rank."
        raise Refused("rank", message, "Add the missing axes to the indices with `None`.", "arr", "indices")
    dims, picks = call.of_rank("arr", rank), call.of_rank("indices", rank)
    place = place_of(call.integer("axis"), Shape(dims), "arr")
    if any(clash(a, b) for axis, (a, b) in enumerate(zip(dims, picks, strict=True)) if axis != place):
        message = f"Shapes {show_shape(array)} and {show_shape(indices)} do not broadcast on the other axes."
        raise Refused("broadcast", message, "Check the axis, and the shape of the indices.", "arr", "indices")
    return spliced(Shape(tuple(map(broadcast_dims, dims, picks))), place, picks[place])


def _unique(call: Call) -> Result:
    if any(map(call.flag, ("return_index", "return_inverse", "return_counts"))) or call["axis"] is not None:
        return None
    return Aval(_sized(call), converted(call.dtype("ar"), to_maybe_weak))


def _unravel_index(call: Call) -> Result:
    return (make_aval(call.shape("indices"), None),) * len(all_dims(call.sizes("shape")))


def _lexsort(call: Call) -> Shape:
    return (
        call.shape(call.items("keys")[0])
        if is_sequence(call["keys"]) and call["keys"]
        else Shape(call.dims("keys")[1:])
    )


def _segments(call: Call) -> Shape:
    return Shape((call.size("num_segments"), *call.dims("data")[len(call.dims("segment_ids")) :]))


_SIZE = "* size=None fill_value=None"
array_op(
    JNP,
    "take",
    "a indices axis=None out=None mode=None * fill_value=None",
    shape=_take,
    dtype=promoted("a", to_maybe_weak),
    static="axis",
)
array_op(
    JNP,
    "take_along_axis",
    "arr indices axis=-1 mode=None fill_value=None",
    shape=_take_along_axis,
    dtype=promoted("arr", to_maybe_weak),
    static="axis",
)
array_op(
    JNP,
    "searchsorted",
    "a v side='left' sorter=None * method='scan'",
    shape=same("v"),
    dtype=always(_SOME_INT),
    no_derivative=True,
)
array_op(JNP, "digitize", "x bins right=False", shape=same("x"), dtype=always(_SOME_INT), no_derivative=True)
array_op(
    JNP,
    "isin",
    "element test_elements assume_unique=False invert=False",
    shape=same("element"),
    dtype=always(BOOL),
    gives_mask=True,
)
array_op(JNP, "interp", "x xp fp", shape=same("x"))
op(JNP, "lexsort", "keys axis=-1", shape=_lexsort, dtype=always(_SOME_INT), no_derivative=True)
op(JNP, "unravel_index", "indices shape", result=_unravel_index)
array_op(JNP, "nonzero", f"a {_SIZE}", result=nonzero, static="size", sized_by="size", no_derivative=True)
array_op(
    JNP,
    "flatnonzero",
    f"a {_SIZE}",
    shape=_sized,
    dtype=always(_SOME_INT),
    static="size",
    sized_by="size",
    no_derivative=True,
)
array_op(
    JNP,
    "argwhere",
    f"a {_SIZE}",
    shape=lambda call: (
        extended(_sized(call), call.shape("a").rank) if call.shape("a").dims else Shape((None, None))
    ),
    dtype=always(_SOME_INT),
    static="size",
    sized_by="size",
    no_derivative=True,
)
array_op(
    JNP,
    "unique",
    f"ar return_index=False return_inverse=False return_counts=False axis=None {_SIZE}",
    result=_unique,
    static="size",
    sized_by="size",
)
array_op(JNP, "unique_values", f"x {_SIZE}", shape=_sized, static="size", sized_by="size")
array_op(JNP, "unique_counts unique_inverse unique_all", f"x {_SIZE}", static="size", sized_by="size")
array_op(JNP, "union1d", f"ar1 ar2 {_SIZE}", shape=_sized, static="size", sized_by="size")
array_op(
    JNP,
    "setdiff1d setxor1d",
    f"ar1 ar2 assume_unique=False {_SIZE}",
    shape=lambda call: Shape((None,)),
    static="size",
    sized_by="size",
)
array_op(
    JNP,
    "intersect1d",
    f"ar1 ar2 assume_unique=False return_indices=False {_SIZE}",
    static="size",
    sized_by="size",
)
op(JNP, "compress", "condition a axis=None * size=None fill_value=0", sized_by="size")
op(JNP, "extract", "condition arr * size=None fill_value=0", shape=_sized, sized_by="size")
array_op(
    JNP,
    "bincount",
    "x weights=None minlength=0 * length=None",
    shape=lambda call: Shape((call.size("length"),)),
    static="length",
    sized_by="length",
    no_derivative=True,
)
op(
    "jax.ops",
    "segment_sum segment_prod segment_max segment_min",
    "data segment_ids num_segments=None indices_are_sorted=False unique_indices=False",
    shape=_segments,
    dtype=promoted("data", to_maybe_weak),
)
