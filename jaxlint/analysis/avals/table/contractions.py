"""Products that sum over axes, `einsum` among them, and outer products."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce

from jaxlint.analysis.avals.aval import ANY_SHAPE, SCALAR, Shape
from jaxlint.analysis.avals.broadcasting import broadcast_dims, broadcast_shapes, clash, require_contraction
from jaxlint.analysis.avals.call import Call, all_dims, extended, place_of, spliced, wrong_rank
from jaxlint.analysis.avals.dims import Dim, Dims, multiply_dims
from jaxlint.analysis.avals.display import show_dim, show_shape
from jaxlint.analysis.avals.dtype_rules import chosen, converted, promote_operands, promoted
from jaxlint.analysis.avals.dtypes import DType
from jaxlint.analysis.avals.faults import Blamed, Refused, Undecided
from jaxlint.analysis.avals.operands import LONGEST, Operand, is_sequence
from jaxlint.analysis.avals.promotion import to_maybe_weak
from jaxlint.analysis.avals.rows import JNP, array_op, op
from jaxlint.analysis.avals.table.reductions import reduce_axes
from jaxlint.analysis.avals.table.reshaping import flattened


def _matmul(call: Call) -> Shape:
    (_, (inner,)), _ = call.last("a", 1), call.last("b", 1)
    a, b = call.shape("a"), call.shape("b")
    if b.rank == 1:
        require_contraction(call, "a", inner, "b", b.dims[0])
        return call.last("a", 1)[0]
    if len(b.dims) < 2:
        raise Undecided
    right, (contracted, columns) = call.last("b", 2)
    require_contraction(call, "a", inner, "b", contracted)
    if a.rank == 1:
        return extended(right, columns)
    if len(a.dims) < 2:
        # A vector or a stack of matrices: against one matrix, only the last axis changes.
        return extended(call.last("a", 1)[0] if right == SCALAR else ANY_SHAPE, columns)
    left, (rows, _) = call.last("a", 2)
    return extended(broadcast_shapes([("a", left), ("b", right)], "The leading axes"), rows, columns)


def _dot(call: Call, contracted: int = -2) -> Shape:
    a, b = call.shape("a"), call.shape("b")
    if SCALAR in (a, b):
        return b if a == SCALAR else a
    if not a.dims:
        raise Undecided
    dims = all_dims(b)
    place = max(0, len(dims) + contracted)
    require_contraction(call, "a", a.dims[-1], "b", dims[place])
    return extended(call.last("a", 1)[0], *spliced(b, place).dims)


def _vdot(call: Call) -> Shape:
    a, b = (flattened(call.shape(name)).dims[0] for name in "ab")
    require_contraction(call, "a", a, "b", b)
    return SCALAR


def contract(
    call: Call, names: tuple[str, str], left: Sequence[int], right: Sequence[int]
) -> list[list[int]]:
    """Check that two operands agree on these pairs of axes, and give the places of each operand's."""
    shapes = [Shape(call.dims(name)) for name in names]
    if len(left) != len(right):
        raise Undecided
    places = [
        [place_of(axis, shape, name) for axis in axes]
        for name, shape, axes in zip(names, shapes, (left, right), strict=True)
    ]
    for a, b in zip(*places, strict=True):
        require_contraction(call, names[0], shapes[0].dims[a], names[1], shapes[1].dims[b])
    return places


def constant_axes(operand: Operand) -> list[int]:
    items = operand if is_sequence(operand) else [operand]
    axes = [item for item in items if type(item) is int]
    if len(axes) < len(items):
        raise Undecided
    return axes


def _tensordot(call: Call) -> Shape:
    axes = call["axes"]
    if is_sequence(axes) and len(axes) == 2:
        left, right = map(constant_axes, axes)
    elif 0 <= (count := call.integer("axes")) <= LONGEST:
        left, right = list(range(-count, 0)), list(range(count))
    else:
        raise Undecided
    a, b = contract(call, ("a", "b"), left, right)
    return extended(reduce_axes(call.shape("a"), a, False), *reduce_axes(call.shape("b"), b, False).dims)


def _kron(call: Call) -> Shape:
    a, b = call.dims("a"), call.dims("b")
    return Shape(tuple(map(multiply_dims, (1,) * (len(b) - len(a)) + a, (1,) * (len(a) - len(b)) + b)))


def _cross(call: Call) -> Shape:
    (left, (a,)), (right, (b,)) = call.last("a", 1), call.last("b", 1)
    batch = broadcast_shapes([("a", left), ("b", right)], "The leading axes")
    return extended(batch, 3) if 3 in (a, b) else batch if a == b == 2 else ANY_SHAPE


def einsum_shape(
    call: Call, names: Sequence[Blamed], inputs: Sequence[Sequence[str]], output: Sequence[str] | None
) -> Shape:
    """Each operand and the output have a list of labels, of which one may be `...`."""
    if len(inputs) != len(names):
        message = f"The subscripts describe {len(inputs)} operands, but the call has {len(names)}."
        raise Refused("pattern", message, "Give one group of subscripts for each operand.")
    sizes: dict[str, list[tuple[Blamed, Dim]]] = {}
    batches = []
    for name, labels in zip(names, inputs, strict=True):
        dims, batch = labelled(call, name, labels)
        batches += [(name, batch)] if "..." in labels else []
        for label, dim in zip([label for label in labels if label != "..."], dims, strict=True):
            for other, size in sizes.setdefault(label, []):
                if other == name and size != dim and not clash(size, dim):
                    # The axes of a diagonal are not stretched.
                    raise Undecided
                if clash(size, dim):
                    shapes = f"{show_shape(call.shape(other))} and {show_shape(call.shape(name))}"
                    message = (
                        f"Shapes {shapes} give `{label}` the sizes {show_dim(size)} and {show_dim(dim)}."
                    )
                    raise Refused("contraction", message, "Reorder or rename the subscripts.", other, name)
            sizes[label].append((name, dim))
    if output is None:
        output = ["...", *sorted(label for label, uses in sizes.items() if len(uses) == 1)]
    # JAX does not always refuse leading axes that disagree.
    try:
        batch = broadcast_shapes(batches)
    except Refused:
        raise Undecided from None
    result: list[Dim] = []
    for label in output:
        if label == "...":
            result += all_dims(batch) if result else batch.dims
        elif label in sizes:
            result.append(reduce(broadcast_dims, (dim for _, dim in sizes[label])))
        else:
            raise Undecided
    return Shape(tuple(result), batch.batch if "..." in output else None)


def labelled(call: Call, name: Blamed, labels: Sequence[object]) -> tuple[Dims, Shape]:
    """The sizes of an operand's labelled axes, and the axes that `...` stands for."""
    if labels.count("...") > 1:
        raise Undecided
    if "..." not in labels:
        return call.of_rank(name, len(labels)), SCALAR
    before, after = labels.index("..."), len(labels) - labels.index("...") - 1
    shape = call.shape(name)
    if shape.batch is None and len(shape.dims) < before + after:
        raise wrong_rank(name, shape, f"at least {before + after}")
    rest, last = call.last(name, after) if after else (shape, ())
    if shape.batch and before:
        return (None,) * before + last, ANY_SHAPE
    return rest.dims[:before] + last, Shape(rest.dims[before:], rest.batch)


def _einsum(call: Call) -> Shape:
    text = call["subscripts"]
    if not isinstance(text, str) or not re.fullmatch(r"([A-Za-z, ]|\.\.\.)*(->([A-Za-z ]|\.\.\.)*)?", text):
        raise Undecided
    left, arrow, right = text.partition("->")
    *inputs, output = (re.findall(r"\w|\.\.\.", group) for group in [*left.split(","), right])
    return einsum_shape(call, call.items("operands"), inputs, output if arrow else None)


def _einsum_dtype(call: Call) -> DType | None:
    dtype = converted(promote_operands(call.sequence("operands")), to_maybe_weak)
    return dtype if dtype and dtype.is_inexact else None


_PRODUCT = chosen(promoted("a b", to_maybe_weak), "preferred_element_type")
_PREFERRED = "* preferred_element_type=None"
array_op(JNP, "matmul", f"a b {_PREFERRED}", shape=_matmul, dtype=_PRODUCT)
array_op(JNP, "dot", f"a b {_PREFERRED}", shape=_dot, dtype=_PRODUCT)
array_op(JNP, "inner", "a b", shape=lambda call: _dot(call, -1), dtype=_PRODUCT)
array_op(JNP, "vdot", "a b", shape=_vdot, dtype=_PRODUCT)
array_op(JNP, "tensordot", f"a b axes=2 {_PREFERRED}", shape=_tensordot, dtype=_PRODUCT)
array_op(
    JNP,
    "outer",
    "a b",
    shape=lambda call: extended(flattened(call.shape("a")), *flattened(call.shape("b")).dims),
    dtype=_PRODUCT,
)
array_op(JNP, "kron", "a b", shape=_kron, dtype=_PRODUCT)
array_op(JNP, "cross", "a b", shape=_cross, dtype=_PRODUCT)
op(
    JNP,
    "einsum",
    "subscripts *operands optimize='auto' preferred_element_type=None",
    shape=_einsum,
    dtype=chosen(_einsum_dtype, "preferred_element_type"),
)
