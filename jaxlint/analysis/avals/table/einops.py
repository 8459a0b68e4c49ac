"""The patterns of einops."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from jaxlint.analysis.avals.aval import Shape
from jaxlint.analysis.avals.call import Call, all_dims
from jaxlint.analysis.avals.dims import Dim, at_least, differ, product
from jaxlint.analysis.avals.display import show_dim, show_shape
from jaxlint.analysis.avals.dtype_rules import promoted
from jaxlint.analysis.avals.faults import Refused, Undecided
from jaxlint.analysis.avals.operands import Operand, as_dim
from jaxlint.analysis.avals.promotion import to_maybe_weak
from jaxlint.analysis.avals.rows import op
from jaxlint.analysis.avals.table.contractions import einsum_shape, labelled
from jaxlint.analysis.avals.table.reshaping import flattened, quotient

# One axis of a pattern: `...`, or the names and numbers that it is composed of.
Group = str | tuple[str, ...]
_NAME = r"[A-Za-z0-9_]+|\.\.\."


def _groups(side: str) -> list[Group]:
    if not re.fullmatch(r"([\w ]|\.\.\.|\(([\w ]|\.\.\.)*\))*", side, re.ASCII):
        raise Undecided
    words = re.findall(rf"\([^)]*\)|{_NAME}", side)
    return [word if word == "..." else tuple(re.findall(_NAME, word)) for word in words]


def _sides(pattern: Operand) -> list[str]:
    if not isinstance(pattern, str) or pattern.count("->") != 1:
        raise Undecided
    return pattern.split("->")


def _size_of(name: str, sizes: Mapping[str, Dim]) -> Dim:
    return int(name) if name.isdigit() and len(name) < 10 else sizes.get(name)


def _solve(call: Call, group: Sequence[str], dim: Dim, sizes: dict[str, Dim]) -> None:
    """Learn the size of the one name in a group that the call does not give."""
    missing = [name for name in group if name not in sizes and not name.isdigit()]
    given = tuple(_size_of(name, sizes) for name in group if name not in missing)
    if len(missing) > 1 or "..." in group:
        raise Undecided
    size, is_uneven = quotient((dim,), given) if given else (dim, False)
    if is_uneven if missing else differ(dim, product(given)):
        axis = f"`({' '.join(group)})`" if len(group) != 1 else f"`{group[0]}`"
        message = (
            f"In shape {show_shape(call.shape('tensor'))}, the size {show_dim(dim)} does not fit {axis}."
        )
        raise Refused(
            "pattern", message, "Check the order of the axes, and the sizes that are given.", "tensor"
        )
    sizes.update(dict.fromkeys(missing, size))


def _patterned(call: Call) -> Shape:
    left, right = map(_groups, _sides(call["pattern"]))
    lengths = call["axes_lengths"]
    assert isinstance(lengths, dict)
    sizes = {name: dim if at_least(dim := as_dim(size), 0) else None for name, size in lengths.items()}
    dims, batch = labelled(call, "tensor", left)
    for group, dim in zip([group for group in left if group != "..."], dims, strict=True):
        _solve(call, group, dim, sizes)
    sizes["..."] = flattened(batch).dims[0]
    result: list[Dim] = []
    for group in right:
        if group == "...":
            result += all_dims(batch) if result else batch.dims
        else:
            result.append(product(_size_of(name, sizes) for name in group))
    return Shape(tuple(result), batch.batch if "..." in right else None)


def _einsum(call: Call) -> Shape:
    *names, pattern = call.items("tensors_and_pattern") or ["tensors_and_pattern"]
    left, right = _sides(call[pattern])
    if "(" in left + right:
        raise Undecided
    return einsum_shape(
        call, names, [re.findall(_NAME, part) for part in left.split(",")], re.findall(_NAME, right)
    )


op(
    "einops",
    "rearrange repeat",
    "tensor pattern **axes_lengths",
    shape=_patterned,
    dtype=promoted("tensor", to_maybe_weak),
)
op("einops", "reduce", "tensor pattern reduction **axes_lengths", shape=_patterned)
op("einops", "einsum", "*tensors_and_pattern", shape=_einsum)
