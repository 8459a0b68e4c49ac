"""Element types, and their comparison whether or not 64-bit types are enabled."""

from __future__ import annotations

from typing import Final, Literal, NamedTuple, TypeAlias

from jaxlint.analysis.avals.dims import Verdict

Category: TypeAlias = Literal["bool", "uint", "int", "float", "complex", "key"]
DEFAULT: Final = "default"


class DType(NamedTuple):
    """An element type. A `width` or a `weak` of `None` is unknown.

    The default width is 64 bits with x64 and 32 without (twice that for complex numbers).
    That is also what JAX makes of `float64`, so the two are one type here.
    """

    category: Category
    width: int | Literal["default"] | None = DEFAULT
    weak: bool | None = False
    # "bfloat" for bfloat16; "typed" for a key that is known not to be a legacy one.
    variant: str = ""

    @property
    def is_integer(self) -> bool:
        return self.category in ("int", "uint")

    @property
    def is_inexact(self) -> bool:
        return self.category in ("float", "complex")


BOOL = DType("bool", 8)
INT, UINT, FLOAT, COMPLEX = DType("int"), DType("uint"), DType("float"), DType("complex")
WEAK_INT, WEAK_FLOAT = DType("int", weak=True), DType("float", weak=True)
INT32, UINT32, FLOAT32 = DType("int", 32), DType("uint", 32), DType("float", 32)
BFLOAT16 = DType("float", 16, variant="bfloat")
KEY = DType("key", None, variant="typed")
# A typed key or a legacy one. Its aval has the logical shape, without a legacy key's last axis.
ANY_KEY = DType("key", None)

NAMED: dict[str, DType] = {
    **dict.fromkeys(["bool", "bool_"], BOOL),
    **dict.fromkeys(["int", "int_", "int64"], INT),
    **dict.fromkeys(["uint", "uint64"], UINT),
    **dict.fromkeys(["float", "float_", "float64", "double"], FLOAT),
    **dict.fromkeys(["complex", "complex_", "complex128", "cdouble"], COMPLEX),
    **{f"int{width}": DType("int", width) for width in (8, 16, 32)},
    **{f"uint{width}": DType("uint", width) for width in (8, 16, 32)},
    **dict.fromkeys(["float32", "single"], FLOAT32),
    **dict.fromkeys(["complex64", "csingle"], DType("complex", 64)),
    "float16": DType("float", 16),
    "bfloat16": BFLOAT16,
}


def dtype_named(name: str) -> DType | None:
    """The dtype of `"float32"`, of `"jax.numpy.float32"` or of Python's `"float"`."""
    return NAMED.get(name.rpartition(".")[2])


def default_width(category: Category, x64: bool) -> int:
    return (64 if x64 else 32) * (2 if category == "complex" else 1)


def resolve(dtype: DType, x64: bool) -> DType:
    """The dtype that JAX uses under this setting."""
    if dtype.width is None:
        return dtype
    widest = default_width(dtype.category, x64)
    return dtype._replace(width=widest if dtype.width == DEFAULT else min(dtype.width, widest))


def compare_dtypes(a: DType | None, b: DType | None, x64: bool | None = None) -> Verdict:
    """Whether two dtypes are equal, weak or not. This is what `cond` and `switch` demand of branches."""
    if a is None or b is None:
        return Verdict.UNKNOWN
    if ANY_KEY in (a, b):
        other = b if a == ANY_KEY else a
        return Verdict.UNKNOWN if other.category in ("key", "uint") else Verdict.DIFFERENT
    if a.category != b.category:
        return Verdict.DIFFERENT
    if a.width is None or b.width is None:
        return Verdict.UNKNOWN
    settings = (False, True) if x64 is None else (x64,)
    equal = {a.variant == b.variant and resolve(a, on).width == resolve(b, on).width for on in settings}
    return Verdict.UNKNOWN if len(equal) > 1 else Verdict.SAME if True in equal else Verdict.DIFFERENT


def join_dtypes(a: DType | None, b: DType | None) -> DType | None:
    if a is None or b is None or a.category != b.category:
        return None
    weak = a.weak if a.weak == b.weak else None
    if (a.width, a.variant) == (b.width, b.variant):
        return DType(a.category, a.width, weak, a.variant)
    return DType(a.category, None, weak)
