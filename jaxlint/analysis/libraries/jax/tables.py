"""Facts about the functions of `jax.numpy` and `jax.lax`. A test compares them with the installed JAX."""

from __future__ import annotations

from jaxlint.analysis.libraries.registry import qualified, words

JNP, LAX = "jax.numpy", "jax.lax"

# For each function, the positions and names of the parameters that must be concrete.
SIZES: dict[str, tuple[tuple[int | None, str], ...]] = {}


def _sizes(module: str, names: str, *parameters: tuple[int | None, str]) -> None:
    for name in qualified(module, names):
        SIZES[name] = SIZES.get(name, ()) + parameters


_REDUCTIONS = (
    "sum mean max min amax amin prod std var median all any argmax argmin cumsum cumprod ptp count_nonzero "
    "nansum nanmean nanmax nanmin nanstd nanvar"
)
_sizes(JNP, "zeros ones empty full", (0, "shape"))
_sizes(JNP, "reshape broadcast_to", (1, "shape"))
_sizes(JNP, "resize", (1, "new_shape"))
_sizes(JNP, "arange", (0, "start"), (1, "stop"), (2, "step"))
_sizes(JNP, "linspace logspace geomspace", (2, "num"))
_sizes(JNP, "eye tri", (0, "N"), (1, "M"))
_sizes(JNP, "identity triu_indices tril_indices diag_indices", (0, "n"))
_sizes(JNP, "indices", (0, "dimensions"))
_sizes(JNP, "tile", (1, "reps"))
_sizes(JNP, "pad", (1, "pad_width"))
_sizes(JNP, "diag", (1, "k"))
_sizes(JNP, "split array_split", (1, "indices_or_sections"), (2, "axis"))
_sizes(JNP, f"{_REDUCTIONS} sort argsort expand_dims squeeze concatenate stack flip", (1, "axis"))
_sizes(JNP, "transpose", (1, "axes"))
_sizes(JNP, "swapaxes", (1, "axis1"), (2, "axis2"))
_sizes(JNP, "moveaxis", (1, "source"), (2, "destination"))
_sizes(JNP, "take take_along_axis roll repeat", (2, "axis"))
_sizes(JNP, "nonzero flatnonzero argwhere unique where setdiff1d union1d intersect1d", (None, "size"))
_sizes(JNP, "bincount", (None, "length"))
_sizes("jax.nn", "one_hot", (1, "num_classes"))
_sizes("jax.nn", "softmax log_softmax logsumexp", (1, "axis"))
_sizes(LAX, "dynamic_slice", (2, "slice_sizes"))
_sizes(LAX, "dynamic_slice_in_dim", (2, "slice_size"), (3, "axis"))
_sizes(LAX, "slice", (1, "start_indices"), (2, "limit_indices"))
_sizes(LAX, "slice_in_dim", (1, "start_index"), (2, "limit_index"))
_sizes(LAX, "top_k", (1, "k"))
_sizes(LAX, "iota", (1, "size"))
_sizes(JNP, "bartlett blackman hamming hanning kaiser", (0, "M"))
_sizes(JNP, "fft.fftfreq fft.rfftfreq", (0, "n"))
_sizes(JNP, "diff fft.fft fft.ifft fft.rfft fft.irfft linalg.matrix_power", (1, "n"))
_sizes(JNP, "round around", (1, "decimals"))
_sizes(JNP, "tril triu diagflat rot90", (1, "k"))
_sizes(JNP, "partition argpartition", (1, "kth"))
_sizes(JNP, "hsplit vsplit", (1, "indices_or_sections"))
_sizes(JNP, "linalg.norm", (1, "ord"), (2, "axis"))
_sizes(JNP, "average nanargmax nanargmin nancumsum nanmedian nanprod", (1, "axis"))
_sizes(LAX, "cumsum cummax cummin cumprod", (1, "axis"))
_sizes(LAX, "full", (0, "shape"))
_sizes(LAX, "reshape", (1, "new_sizes"))
_sizes(LAX, "index_in_dim", (1, "index"))
_sizes("jax.scipy.special", "logsumexp", (1, "axis"))
_sizes("jax.image", "resize", (1, "shape"))

# Functions whose result's size depends on their first argument's values, unless this keyword fixes it.
DATA_DEPENDENT = {
    **dict.fromkeys(
        qualified(
            JNP,
            "nonzero flatnonzero argwhere unique unique_values unique_counts unique_inverse unique_all "
            "setdiff1d setxor1d union1d intersect1d compress extract",
        ),
        "size",
    ),
    f"{JNP}.bincount": "length",
}
PREDICATES = words(
    "isnan isinf isfinite isclose allclose isin isneginf isposinf equal not_equal greater "
    "greater_equal less less_equal logical_and logical_or logical_not logical_xor any all "
    "array_equal"
)
# Their results are integers, or have a derivative that is always zero.
UNDIFFERENTIATED = PREDICATES | words(
    "argmax argmin nanargmax nanargmin argsort argpartition lexsort searchsorted digitize "
    "count_nonzero nonzero flatnonzero argwhere bincount floor ceil round around rint trunc fix "
    "sign signbit floor_divide one_hot heaviside top_k int2 int4 int8 int16 int32 int64 int_ uint "
    "uint2 uint4 uint8 uint16 uint32 uint64 int1 uint1 bool_ bool array_equiv imag iscomplex "
    "isreal matrix_rank bitcast_convert_type eq ne ge gt le lt is_finite full_like shape_as_value "
    "gammasgn"
)
# Functions that refuse a list or tuple as their first argument.
REJECT_SEQUENCES = frozenset(
    qualified(
        JNP,
        "allclose append around convolve corrcoef cov delete interp isclose kron nan_to_num pad roll "
        "searchsorted split tile inner percentile quantile absolute arccos arcsin arctan arctan2 cosh sinh "
        "exp2 expm1 isinf logaddexp logical_and logical_or logical_not negative "
        f"{_REDUCTIONS} exp log log1p log2 log10 sqrt square abs sin cos tan "
        "tanh sign floor ceil round clip sort "
        "argsort reshape ravel transpose squeeze expand_dims dot matmul outer "
        "maximum minimum add subtract multiply "
        "divide power isnan isfinite diag unique diff zeros_like ones_like take flip repeat",
    )
    + qualified(f"{JNP}.linalg", "norm inv det")
)
