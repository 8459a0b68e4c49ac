"""Types as people read them: `f32[batch, 128]` and `(3, n)`."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import ANY_SHAPE, SOME_AXES, Aval, Shape
from jaxlint.analysis.avals.dims import Dim, Size
from jaxlint.analysis.avals.dtypes import DType, resolve


def show_dim(dim: Dim) -> str:
    if not isinstance(dim, Size):
        return "?" if dim is None else str(dim)
    factor = {1: "", -1: "-"}.get(dim.scale, f"{dim.scale}*")
    return f"{factor}{dim.symbol.name}{dim.offset:+}" if dim.offset else f"{factor}{dim.symbol.name}"


def _axes(shape: Shape | None) -> str:
    dims, batch = shape or ANY_SHAPE
    leading = [] if batch is None else ["..." if batch is SOME_AXES else f"*{batch.name}"]
    return ", ".join([*leading, *map(show_dim, dims)])


def show_shape(shape: Shape | None) -> str:
    return f"({_axes(shape)},)" if shape and shape.rank == 1 else f"({_axes(shape)})"


def show_dtype(dtype: DType | None, x64: bool | None = None) -> str:
    """A default width is shown as it is without x64, unless that is known to be on."""
    if dtype is None:
        return "?"
    if dtype.width is None or dtype.category == "bool":
        return dtype.category
    return f"{'bf' if dtype.variant else dtype.category[0]}{resolve(dtype, bool(x64)).width}"


def show_aval(aval: Aval, x64: bool | None = None) -> str:
    return f"{show_dtype(aval.dtype, x64) if aval.dtype else 'array'}[{_axes(aval.shape)}]"
