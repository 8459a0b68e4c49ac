"""Random operands for each row, chosen by parameter name. Most fit together, and some do not."""

import math

from jaxlint.analysis.avals import KEY, LEGACY_KEY, Aval, DType, Shape, dtype_named
from jaxlint.analysis.avals.dtypes import WEAK_FLOAT, WEAK_INT


def dtypes(names):
    return [dtype_named(name) for name in names.split()]


FLOATS = [*dtypes("float32 float32 float64 float16 bfloat16"), WEAK_FLOAT]
INTEGERS = [*dtypes("int32 int32 int64 int8 int16 uint8 uint32 uint64"), WEAK_INT]
DTYPES = [*FLOATS, *FLOATS, *INTEGERS, *dtypes("bool bool complex64 complex128"), DType("bool", 8, True)]
BOOL, INT32, FLOAT32 = dtypes("bool int32 float32")
# JAX gives these functions' empty results irregular shapes, which the rules do not follow.
IRREGULAR_WHEN_EMPTY = ("take", "choice", "quantile", "percentile", "repeat", "uniform")
PATTERNS = [
    "a -> a", "a b -> b a", "a b -> (a b)", "(a k) b -> a k b", "... a -> a ...", "a ... -> a (...)",
    "... (k a) -> ... a k", "a b c -> c (a b) 1", "a () b -> b a", "a b -> a k b", "a b -> a", "a ... b -> b",
    "k b -> (b 2) k", "a (b 2) -> a b", "a 1 -> a ()",
]  # fmt: skip
SUBSCRIPTS = [
    "ij,jk->ik", "ij,jk", "bij,bjk->bik", "...i,...i->...", "i,j->ij", "ii->i", "ii", "...ij,jk->...ik",
    "i...,i->...", "ij->", "ba", "i...j,j->i...", "ij,ij,j->i", "...i,...j", "...i->i...", "Ba, aC",
]  # fmt: skip


class Scene:
    """The operands of one call. They vary around one shape and one dtype."""

    def __init__(self, random, name=""):
        self.random, self.name, self.short = random, name, name.rpartition(".")[2]
        self.dims = self.any_dims()
        self.dtype = self.pick(*DTYPES)
        if self.chance(0.6) and ("linalg" in name or "scipy" in name):
            self.dims, self.dtype = (*self.dims[:-2], *[self.size()] * 2), FLOAT32
        self.rank = len(self.dims)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def size(self):
        return (
            0
            if self.chance(0.03) and not self.short.endswith(IRREGULAR_WHEN_EMPTY)
            else self.pick(1, 2, 2, 3, 3, 4, 6)
        )

    def any_dims(self):
        return tuple(self.size() for _ in range(self.pick(0, 1, 1, 2, 2, 2, 3, 3, 4)))

    def near_dims(self):
        dims = self.dims
        changed = tuple(self.pick(dim, dim, 1, self.size()) for dim in dims)
        return self.pick(
            dims, dims, dims, changed, changed, dims[1:], dims[-1:], dims[::-1], (), self.any_dims()
        )

    def array(self, dims=None, dtype=None):
        dtype = dtype or (self.dtype if self.chance(0.65) else self.pick(*DTYPES))
        return Aval(Shape(self.near_dims() if dims is None else tuple(dims)), dtype)

    def main(self):
        return self.number() if self.chance(0.05) else self.array(self.dims, self.dtype)

    def number(self):
        return self.pick(2, 2, 1, 0.5, 2.0, True)

    def value(self):
        return self.number() if self.chance(0.25) else self.array()

    def integers(self, dims=None):
        return self.array(dims, self.pick(INT32, *INTEGERS))

    def axis(self):
        slack = self.chance(0.15) or not self.rank
        return self.random.randrange(-self.rank - slack, self.rank + slack)

    def axes(self):
        return self.pick(self.axis(), self.axis(), (self.axis(),), (self.axis(), self.axis()))

    def small(self):
        return self.pick(0, 1, 1, 2, 2, 3, 4)

    def shape(self):
        return self.pick(self.near_dims(), list(self.dims), (2, *self.dims), self.size())

    def new_shape(self):
        count, dims = math.prod(self.dims), self.near_dims()
        return self.pick(
            dims, -1, (count,), (-1, self.size()), (*dims[:1], -1), (*dims[1:], -1, 1), (count, 2)
        )

    def permutation(self):
        rank = self.rank + self.pick(0, 0, 0, 0, 1)
        return tuple(axis - self.pick(0, 0, rank) for axis in self.random.sample(range(rank), rank))

    def arrays(self):
        return [self.main(), *(self.array() for _ in range(self.pick(0, 1, 1, 2)))]

    def nested(self):
        numbers = [self.number(), self.number()]
        return self.pick(
            self.value(),
            self.arrays(),
            numbers,
            [numbers, (1, 2)],
            [numbers, [1]],
            [],
            [self.array(()), self.number()],
        )

    def key(self):
        if self.chance(0.85):
            return self.pick(Aval(Shape(()), KEY), LEGACY_KEY)
        batches = [Aval(Shape((self.pick(1, 2),)), KEY), Aval(Shape((2, 2)), LEGACY_KEY.dtype)]
        return self.pick(*batches, 0, self.array())

    def slice(self):
        start, stop = (self.pick(None, None, 0, 1, 2, -1, -2, 5, self.size()) for _ in "ab")
        return slice(start, stop, self.pick(None, None, None, 2, -1, -2))

    def index(self):
        def part(axis):
            mask = self.array(self.pick(self.dims[axis : axis + self.pick(1, 2)], (2,)), BOOL)
            gather = self.integers(self.pick((), (2,), (2,), (3, 1), (3,)))
            basic = self.pick(0, 1, -1, 7, None, ..., self.slice(), self.slice(), slice(None))
            return self.pick(
                basic, basic, basic, basic, gather, gather, self.pick(mask, mask, [0, 0], 0.5, True)
            )

        parts = tuple(map(part, range(self.random.randint(0, self.rank + 1))))
        return parts[0] if len(parts) == 1 and self.chance(0.7) else parts

    def per_axis(self, make):
        return tuple(make() for _ in range(self.rank + self.chance(0.1)))

    def einsum_operands(self, subscripts):
        sizes = {}
        groups = subscripts.replace(" ", "").replace("...", ".").partition("->")[0].split(",")

        def dims(label):
            if label == ".":
                return self.pick(self.dims[:2], self.dims[1:2])
            return [sizes.setdefault(label, self.size()) if self.chance(0.85) else self.size()]

        return [self.array([dim for label in group for dim in dims(label)]) for group in groups]


def _pair(scene):
    return scene.small(), scene.small()


def _dimension_numbers(scene):
    return scene.pick(
        (((scene.rank - 1,), (0,)), ((), ())), (((1,), (1,)), ((0,), (0,))), (((), ()), ((), ()))
    )


# How to make an operand for `function.parameter`, or else for `parameter`. The rest are arrays.
_MAKERS = {
    "axis axis1 axis2 dimension start_dimension stop_dimension": Scene.axis,
    "source destination sum.axis mean.axis max.axis all.axis squeeze.axis expand_dims.axis flip.axis "
    "norm.axis softmax.axis var.axis logsumexp.axis median.axis": Scene.axes,
    "dimensions axes": lambda s: s.pick((s.axis(),), (s.axis(), s.axis())),
    "transpose.axes permute_dims.axes permutation": Scene.permutation,
    "tensordot.axes": lambda s: s.pick(0, 1, 2, (s.axis(), s.axis()), ([s.axis()], [s.axis()])),
    "shape new_shape reps sizes split.num indices.dimensions": Scene.shape,
    "reshape.shape new_sizes": Scene.new_shape,
    "N M n num size length minlength num_classes num_segments slice_size kth ndim ndmin repeats shift ddof "
    "total_repeat_length decimals index start_index limit_index integer_pow.y obj seed data low": Scene.small,
    "k offset": lambda s: s.pick(0, 1, 2, -1, -3),
    "stride": lambda s: s.pick(1, 2),
    "arange.start arange.stop arange.step": lambda s: s.pick(0, 1, 2, 5, 6, -2, 0.5),
    "dtype new_dtype preferred_element_type": lambda s: s.pick(*[d for d in DTYPES if not d.weak], "float32"),
    "index_dtype": lambda s: INT32,
    "keepdims endpoint retstep sparse returned return_sign return_counts return_index return_inverse "
    "full_matrices compute_uv descending reverse upper lower replace approximate": lambda s: s.chance(0.5),
    "truncated_normal.lower truncated_normal.upper minval maxval": Scene.value,
    "where pred condition": lambda s: s.array(None, BOOL),
    "indices": Scene.integers,
    "softmax_cross_entropy_with_integer_labels.labels": lambda s: s.integers(s.pick(None, s.dims[:-1])),
    "segment_ids": lambda s: s.integers(s.dims[:1]),
    "segment_sum.data segment_prod.data segment_max.data segment_min.data": Scene.main,
    "bincount.x": lambda s: s.integers((3,)),
    "arrays tup operands lexsort.keys args": Scene.arrays,
    "arys": lambda s: [s.main()],
    "xi": lambda s: [s.array((s.size(),)) for _ in range(s.pick(1, 2, 3))],
    "shapes": lambda s: [s.dims, s.near_dims()],
    "object asarray.a": Scene.nested,
    "key keys": Scene.key,
    "key_bits_array": lambda s: s.array((*s.dims, 2), LEGACY_KEY.dtype),
    "impl": lambda s: s.pick("rbg", "threefry2x32"),
    "indexing": lambda s: s.pick("xy", "ij"),
    "convolve.mode correlate.mode": lambda s: s.pick("full", "same", "valid"),
    "convolve.a convolve.v correlate.a correlate.v searchsorted.a bins": lambda s: s.array((s.size(),)),
    "xp fp": lambda s: s.array((3,), FLOAT32),
    "matrix_rank.M": Scene.main,
    "qr.mode": lambda s: s.pick("reduced", "complete", "r"),
    "resize.method": lambda s: "nearest",
    "ord": lambda s: s.pick(1, 2),
    "inplace": lambda s: False,
    "kaiser.beta fill_diagonal.val": lambda s: 2.0,
    "cross.a cross.b": lambda s: s.array((*s.near_dims()[1:], s.pick(3, 3, 2))),
    "cov": lambda s: s.array((*s.dims[-1:], *s.dims[-1:]), FLOAT32),
    "pad_width": lambda s: s.pick(1, (2,), _pair(s), (_pair(s),), s.per_axis(lambda: _pair(s)), [[1], [2]]),
    "indices_or_sections": lambda s: s.pick(1, 2, 3, [1], [1, 2], (2, 1), [1, 9], [-1]),
    "start_indices": lambda s: s.per_axis(lambda: s.pick(0, 0, 1)),
    "limit_indices slice_sizes strides": lambda s: s.per_axis(lambda: s.pick(1, 1, 2, 3)),
    "broadcast_dimensions": lambda s: tuple(range(s.rank)),
    "dimension_numbers": _dimension_numbers,
    "__getitem__.index": Scene.index,
    "func": lambda s: abs,
    "axis_name": lambda s: "lanes",
    "reduction": lambda s: s.pick("sum", "max"),
    "pattern": lambda s: s.pick(*PATTERNS),
}  # fmt: skip
MAKERS = {name: make for names, make in _MAKERS.items() for name in names.split()}
# These optional parameters take arrays. Others without a maker keep their defaults.
ARRAY_OPTIONS = {"x", "y", "min", "max", "targets", "loc", "scale", "p", "alpha", "negative_slope", "weights"}
ARRAY_OPTIONS |= {"b", "prepend", "append", "rtol", "atol", "nan", "base", "d"}


def _operand(scene, parameter, is_first):
    if "_.__getitem__" in scene.name:
        return tuple(scene.arrays())
    if ".at." in scene.name and parameter == "index":
        return scene.index()
    make = MAKERS.get(f"{scene.short}.{parameter}") or MAKERS.get(parameter)
    return make(scene) if make else scene.main() if is_first else scene.value()


def _einsum_call(scene):
    subscripts = scene.pick(*SUBSCRIPTS)
    operands = scene.einsum_operands(subscripts)
    if scene.name.startswith("jax"):
        return [subscripts, *operands], {}
    return [*operands, " ".join(subscripts).replace(". . .", "...").replace("- >", "->")], {}


def example(row, random):
    """The positional and keyword arguments of a random call."""
    scene, signature = Scene(random, row.name), row.signature
    if scene.short == "einsum":
        return _einsum_call(scene)
    required = [name for name in signature.positional if name not in signature.defaults]
    first = next((name for name in required if name != "key"), None)
    args = [_operand(scene, name, name == first) for name in required]
    if signature.rest:
        rest = _operand(scene, signature.rest, False)
        args += rest if type(rest) in (list, tuple) and (not required or scene.chance(0.5)) else [rest]
    keywords = {}
    for name in signature.defaults:
        is_varied = name in MAKERS or f"{scene.short}.{name}" in MAKERS or name in ARRAY_OPTIONS
        is_needed = name in ("size", "length", "num_segments", "inplace") or scene.short == "where"
        if is_varied and scene.chance(0.8 if is_needed else 0.6 if name == "axis" else 0.3):
            if signature.positional[len(args) : len(args) + 1] == (name,):
                args.append(_operand(scene, name, False))
            else:
                keywords[name] = _operand(scene, name, False)
    if row.name.startswith("einops") and "k" in args[1]:
        keywords["k"] = scene.pick(2, 3)
    if scene.short == "where" and len(args) == 3:
        keywords.clear()
    return args, keywords
