"""One call as a rule sees it: operands by parameter name, read as arrays, sizes or axes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from jaxlint.analysis.avals.aval import ANY_SHAPE, Aval, Shape
from jaxlint.analysis.avals.dims import Dim, Dims, at_least
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtypes import DType
from jaxlint.analysis.avals.faults import Blamed, HazardKind, Refused, Undecided
from jaxlint.analysis.avals.operands import Operand, Result, as_array, as_dim, as_shape, is_sequence


class Call:
    """Each reader raises `Undecided` if too little is known, and `Refused` if JAX would raise."""

    __slots__ = ("hazards", "operands")

    def __init__(self, operands: Mapping[str, Operand]) -> None:
        self.operands = operands
        self.hazards: list[tuple[HazardKind, str, str, tuple[Blamed, ...]]] = []

    def __getitem__(self, name: Blamed) -> Operand:
        """An operand; `None` if this row has no such parameter."""
        return self.operands.get(name) if isinstance(name, str) else self.sequence(name[0])[name[1]]

    def warn(self, kind: HazardKind, message: str, remedy: str, *blamed: Blamed) -> None:
        self.hazards.append((kind, message, remedy, blamed))

    def array(self, name: Blamed) -> Aval:
        return as_array(self[name])

    def dtype(self, name: Blamed) -> DType | None:
        return self.array(name).dtype

    def shape(self, name: Blamed) -> Shape:
        return self.array(name).shape or ANY_SHAPE

    def dims(self, name: Blamed) -> Dims:
        """All the axes of an array."""
        return all_dims(self.shape(name))

    def last(self, name: Blamed, count: int) -> tuple[Shape, Dims]:
        """An array's leading axes, and the last `count`, which it must have."""
        shape = self.shape(name)
        missing = count - len(shape.dims)
        if missing <= 0:
            return Shape(shape.dims[:-missing], shape.batch), shape.dims[-missing:]
        if shape.batch is None:
            raise wrong_rank(name, shape, f"at least {count}")
        return ANY_SHAPE, (None,) * missing + shape.dims

    def of_rank(self, name: Blamed, rank: int) -> Dims:
        """The axes of an array that must have exactly this many."""
        shape = self.shape(name)
        if len(shape.dims) > rank or shape.rank not in (None, rank):
            raise wrong_rank(name, shape, str(rank))
        return self.last(name, rank)[1]

    def sequence(self, name: str) -> Sequence[Operand]:
        operand = self[name]
        if not is_sequence(operand):
            raise Undecided
        return operand

    def items(self, name: str) -> list[Blamed]:
        return [(name, place) for place in range(len(self.sequence(name)))]

    def integer(self, name: Blamed) -> int:
        operand = self[name]
        if type(operand) is not int:
            raise Undecided
        return operand

    def integers(self, name: str) -> list[int]:
        """One integer or a sequence of them."""
        return list(map(self.integer, self.items(name))) if is_sequence(self[name]) else [self.integer(name)]

    def flag(self, name: str) -> bool:
        operand = self[name]
        if operand is not None and not isinstance(operand, int):
            raise Undecided
        return bool(operand)

    def size(self, name: str) -> Dim:
        dim = as_dim(self[name])
        return dim if at_least(dim, 0) else None

    def sizes(self, name: str) -> Shape:
        """A `shape` argument."""
        dims, batch = as_shape(self[name])
        return Shape(tuple(dim if at_least(dim, 0) else None for dim in dims), batch)

    def axis(self, name: Blamed, parameter: str = "axis") -> int:
        """The place, among the known axes of an array, of the axis that `parameter` names."""
        return place_of(self.integer(parameter), self.shape(name), name)

    def axes(self, name: Blamed, parameter: str = "axis") -> list[int]:
        places = [place_of(axis, self.shape(name), name) for axis in self.integers(parameter)]
        if len(set(places)) < len(places):
            raise Undecided
        return places


ShapeRule: TypeAlias = Callable[[Call], Shape | None]
DTypeRule: TypeAlias = Callable[[Call], DType | None]
ResultRule: TypeAlias = Callable[[Call], Result]


def all_dims(shape: Shape) -> Dims:
    if shape.batch:
        raise Undecided
    return shape.dims


def place_of(axis: int, shape: Shape, name: Blamed, added: int = 0) -> int:
    """Where an axis lies in `shape.dims`, once `added` new axes are among them."""
    count = len(shape.dims) + added
    if shape.batch and not -count <= axis < 0:
        raise Undecided
    if not -count <= axis < count:
        remedy = f"Use an axis from {-count} to {count - 1}." if count else "A scalar has no axes."
        raise Refused("axis", f"Axis {axis} is out of range for shape {show_shape(shape)}.", remedy, name)
    return axis % count


def wrong_rank(name: Blamed, shape: Shape, needed: str) -> Refused:
    message = f"An array of shape {show_shape(shape)} is given where the rank must be {needed}."
    return Refused("rank", message, "Add or remove axes, or map over them with `jax.vmap`.", name)


def spliced(shape: Shape, place: int, *dims: Dim) -> Shape:
    """A shape with one axis replaced by any number of others."""
    return Shape((*shape.dims[:place], *dims, *shape.dims[place + 1 :]), shape.batch)


def extended(shape: Shape, *dims: Dim) -> Shape:
    return Shape((*shape.dims, *dims), shape.batch)
