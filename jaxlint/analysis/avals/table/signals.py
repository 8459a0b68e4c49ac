"""Fourier transforms, convolutions of vectors, and statistics of samples."""

from __future__ import annotations

from collections.abc import Callable

from jaxlint.analysis.avals.aval import Shape
from jaxlint.analysis.avals.broadcasting import same
from jaxlint.analysis.avals.call import Call, ShapeRule, spliced
from jaxlint.analysis.avals.dims import (
    Dim,
    add_dims,
    floor_divide_dims,
    multiply_dims,
    not_negative,
    smaller,
    subtract_dims,
)
from jaxlint.analysis.avals.dtype_rules import always, kept
from jaxlint.analysis.avals.dtypes import DType
from jaxlint.analysis.avals.operands import is_scalar
from jaxlint.analysis.avals.rows import JNP, array_op, op

FFT = f"{JNP}.fft"


def _half(size: Dim) -> Dim:
    return add_dims(floor_divide_dims(size, 2), 1)


def _transformed(default: Callable[[Dim], Dim], written: Callable[[Dim], Dim]) -> ShapeRule:
    """`default` gives `n` from the axis's size, and `written` gives the result's size from `n`."""

    def rule(call: Call) -> Shape:
        shape, place = call.shape("a"), call.axis("a")
        return spliced(
            shape, place, written(default(shape.dims[place]) if call["n"] is None else call.size("n"))
        )

    return rule


def _unchanged(size: Dim) -> Dim:
    return size


def _convolved(call: Call) -> Shape:
    (a,), (v,) = call.of_rank("a", 1), call.of_rank("v", 1)
    both, shorter = add_dims(a, v), smaller(a, v)
    longer = subtract_dims(both, shorter)
    lengths = {
        "full": add_dims(both, -1),
        "same": longer,
        "valid": add_dims(subtract_dims(longer, shorter), 1),
    }
    mode = call["mode"]
    return Shape((lengths.get(mode) if isinstance(mode, str) else None,))


_COMPLEX = always(DType("complex", None, None))
_ONE_AXIS = "a n=None axis=-1 norm=None"
array_op(FFT, "fft ifft", _ONE_AXIS, shape=_transformed(_unchanged, _unchanged), dtype=_COMPLEX, static="n")
array_op(FFT, "rfft", _ONE_AXIS, shape=_transformed(_unchanged, _half), dtype=_COMPLEX, static="n")
array_op(
    FFT,
    "irfft",
    _ONE_AXIS,
    shape=_transformed(lambda size: not_negative(multiply_dims(add_dims(size, -1), 2)), _unchanged),
    static="n",
)
array_op(FFT, "fft2 ifft2 fftn ifftn", "a", shape=same("a"))
array_op(FFT, "fftshift ifftshift", "x axes=None", shape=same("x"), dtype=kept("x"))
op(
    FFT,
    "fftfreq",
    "n d=1.0",
    shape=lambda call: Shape((call.size("n"),)) if is_scalar(call["d"]) else None,
    static="n",
)
op(
    FFT,
    "rfftfreq",
    "n d=1.0",
    shape=lambda call: Shape((_half(call.size("n")),)) if is_scalar(call["d"]) else None,
    static="n",
)
array_op(JNP, "convolve", "a v mode='full'", shape=_convolved)
array_op(JNP, "correlate", "a v mode='valid'", shape=_convolved)
array_op(JNP, "cov", "m y=None rowvar=True")
array_op(JNP, "corrcoef", "x y=None rowvar=True")
