"""Linear algebra on stacks of matrices."""

from __future__ import annotations

from jaxlint.analysis.avals.aval import SCALAR, Aval, Shape, make_aval
from jaxlint.analysis.avals.broadcasting import broadcast_dims, require_contraction
from jaxlint.analysis.avals.call import Call, extended
from jaxlint.analysis.avals.dims import Dim, best_known, differ, smaller
from jaxlint.analysis.avals.display import show_shape
from jaxlint.analysis.avals.dtype_rules import promoted
from jaxlint.analysis.avals.faults import Refused, Undecided
from jaxlint.analysis.avals.operands import Result
from jaxlint.analysis.avals.promotion import to_inexact, to_maybe_weak, to_real
from jaxlint.analysis.avals.rows import JNP, array_op, op
from jaxlint.analysis.avals.table.reductions import reduced

LINALG, SCIPY = f"{JNP}.linalg", "jax.scipy.linalg"


def _square(call: Call, name: str = "a") -> tuple[Shape, Dim]:
    """The leading axes of a stack of square matrices, and their side."""
    batch, (rows, columns) = call.last(name, 2)
    if differ(rows, columns):
        message = f"A matrix of shape {show_shape(call.shape(name))} is not square."
        raise Refused("size", message, "The last two axes must be of one size.", name)
    return batch, best_known(rows, columns)


def _same_square(call: Call, name: str = "a") -> Shape:
    batch, side = _square(call, name)
    return extended(batch, side, side)


def _eigenvalues(call: Call) -> Shape:
    # JAX adds the matrix to its transpose first, which stretches a single row or column.
    batch, (rows, columns) = call.last("a", 2)
    return extended(batch, broadcast_dims(rows, columns))


def _symmetrized(call: Call) -> Shape:
    values = _eigenvalues(call)
    return extended(values, values.dims[-1])


def _arrays(*shapes: Shape) -> Result:
    return tuple(make_aval(shape, None) for shape in shapes)


def _solve(call: Call) -> Shape:
    batch, side = _square(call)
    b = call.shape("b")
    if b.rank == 1:
        require_contraction(call, "a", side, "b", b.dims[0])
        return extended(batch, best_known(side, b.dims[0]))
    # Releases differ on whether more axes in `b` make a stack of vectors or of matrices.
    if batch != SCALAR or b.rank != 2:
        raise Undecided
    require_contraction(call, "a", side, "b", b.dims[0])
    return b


def _qr(call: Call) -> Result:
    batch, (rows, columns) = call.last("a", 2)
    if call["mode"] not in ("reduced", "complete"):
        return None
    inner = smaller(rows, columns) if call["mode"] == "reduced" else rows
    return _arrays(extended(batch, rows, inner), extended(batch, inner, columns))


def _svd(call: Call) -> Result:
    batch, (rows, columns) = call.last("a", 2)
    count = smaller(rows, columns)
    if not call.flag("compute_uv"):
        return Aval(extended(batch, count))
    left, right = (rows, columns) if call.flag("full_matrices") else (count, count)
    return _arrays(extended(batch, rows, left), extended(batch, count), extended(batch, right, columns))


def _pinv(call: Call) -> Shape:
    batch, (rows, columns) = call.last("a", 2)
    return extended(batch, columns, rows)


_INEXACT = promoted("a", to_inexact, to_maybe_weak)
array_op(
    LINALG,
    "norm",
    "x ord=None axis=None keepdims=False",
    shape=reduced("x"),
    dtype=promoted("x", to_inexact, to_real, to_maybe_weak),
    static="ord axis",
)
array_op(LINALG, "inv", "a", shape=_same_square, dtype=_INEXACT)
array_op(LINALG, "cholesky", "a * upper=False", shape=_symmetrized, dtype=_INEXACT)
array_op(LINALG, "matrix_power", "a n", shape=_same_square, static="n")
array_op(LINALG, "det", "a", shape=lambda call: _square(call)[0], dtype=_INEXACT)
array_op(LINALG, "slogdet", "a", result=lambda call: _arrays(*[_square(call)[0]] * 2))
array_op(LINALG, "eigh", "a UPLO=None", result=lambda call: _arrays(_eigenvalues(call), _symmetrized(call)))
array_op(LINALG, "eig", "a", result=lambda call: _arrays(_eigenvalues(call), _same_square(call)))
array_op(LINALG, "eigvalsh eigvals", "a", shape=_eigenvalues)
array_op(LINALG, "solve", "a b", shape=_solve, dtype=promoted("a b", to_inexact, to_maybe_weak))
array_op(LINALG, "qr", "a mode='reduced'", result=_qr)
array_op(LINALG, "svd", "a full_matrices=True compute_uv=True", result=_svd)
array_op(LINALG, "pinv", "a", shape=_pinv, dtype=_INEXACT)
array_op(LINALG, "matrix_rank", "M", no_derivative=True)
op(SCIPY, "cholesky", "a lower=False", shape=_same_square)
op(SCIPY, "inv", "a", shape=_same_square)
op(SCIPY, "det", "a", shape=lambda call: _square(call)[0])
op(SCIPY, "expm", "A", shape=lambda call: _same_square(call, "A"))
op(SCIPY, "solve", "a b lower=False * assume_a='gen'", shape=_solve)
op(SCIPY, "solve_triangular", "a b trans=0 lower=False unit_diagonal=False", shape=_solve)
