"""Dims, dtypes and avals: their arithmetic, comparison, joins and display."""

import itertools
import operator
import subprocess
import sys
from random import Random

import jax
import jax.numpy as jnp
import pytest
from aval_examples import DTYPES, Scene
from aval_oracle import EFFORT, SEED, Blur, fits_dtype, real_dtype, run

from jaxlint.analysis import avals
from jaxlint.analysis.avals import (
    ANY_ARRAY,
    ANY_KEY,
    FLOAT,
    KEY,
    LEGACY_KEY,
    SCALAR,
    SOME_AXES,
    Aval,
    DType,
    Shape,
    Size,
    Symbol,
    Verdict,
    dtype_named,
    join,
)

N, M, BATCH = Size(Symbol("n")), Size(Symbol("m")), Symbol("batch")
F32 = dtype_named("float32")
DISTINCT_DTYPES = list(dict.fromkeys(DTYPES))
ARITHMETIC = {
    avals.add_dims: operator.add,
    avals.subtract_dims: operator.sub,
    avals.multiply_dims: operator.mul,
    avals.floor_divide_dims: operator.floordiv,
}


def agrees(verdict, equal):
    return verdict is Verdict.UNKNOWN or (verdict is Verdict.SAME) == equal


def test_arithmetic_and_comparison_hold_for_every_value_of_the_symbols():
    random = Random(SEED)
    for _ in range(3000 * EFFORT):
        blur, x, y = Blur(random, 0.5), random.randint(0, 8), random.randint(1, 8)
        a, b = blur.dim(x), blur.dim(y)
        assert agrees(avals.compare_dims(a, b), x == y)
        assert all(blur.fits_dim(rule(a, b), exact(x, y)) for rule, exact in ARITHMETIC.items())


def test_what_is_decided_about_symbols():
    assert avals.compare_dims(N, N) is Verdict.SAME
    assert avals.compare_dims(N, avals.add_dims(N, 1)) is Verdict.DIFFERENT
    assert avals.compare_dims(N, avals.add_dims(N, N)) is Verdict.DIFFERENT
    assert avals.compare_dims(avals.multiply_dims(N, 2), 7) is Verdict.DIFFERENT
    assert {avals.compare_dims(N, other) for other in (M, Size(Symbol("n")), 3, 0, None)} == {Verdict.UNKNOWN}
    assert avals.floor_divide_dims(avals.multiply_dims(N, 4), N) == 4
    assert avals.subtract_dims(N, N) == 0


def blurred_arrays(random, count):
    """Pairs of an array and a hazy description of it, and the meaning of their symbols."""
    scene, blur = Scene(random), Blur(random, 0.3)
    arrays = [
        scene.pick(scene.array(), scene.array(), scene.array(None, KEY), LEGACY_KEY) for _ in range(count)
    ]
    return [(array, hazy if isinstance(hazy := blur(array), Aval) else ANY_ARRAY) for array in arrays], blur


def struct(array, x64=False):
    return jax.ShapeDtypeStruct(array.shape.dims, real_dtype(array.dtype, x64), weak_type=array.dtype.weak)


def test_join_laws():
    random = Random(SEED)
    for _ in range(2000 * EFFORT):
        pairs, blur = blurred_arrays(random, 3)
        a, b, c = (hazy for _, hazy in pairs)
        joined = join(a, b)
        assert joined == join(b, a)
        assert join(joined, c) == join(a, join(b, c))
        assert join(joined, joined) == joined
        assert all(blur.fits(joined, struct(array), False) for array, _ in pairs[:2])


def test_comparisons_are_true_of_the_arrays():
    random = Random(SEED)
    for _ in range(2000 * EFFORT):
        ((x, a), (y, b)), _ = blurred_arrays(random, 2)
        for x64 in (False, True):
            equal = (x.shape, real_dtype(x.dtype, x64)) == (y.shape, real_dtype(y.dtype, x64))
            assert agrees(avals.compare_avals(a, b), equal)
            assert agrees(avals.compare_avals(a, b, x64), equal)


def test_axes_are_added_and_removed_as_vmap_does():
    random = Random(SEED)
    for _ in range(3000 * EFFORT):
        ((array, hazy),), blur = blurred_arrays(random, 1)
        dims, axis = array.shape.dims, random.randint(-4, 3)
        exists = -len(dims) <= axis < len(dims)
        assert avals.has_axis(hazy, axis) in (None, exists)
        if exists:
            size, inner = avals.remove_axis(hazy, axis)
            place = axis % len(dims)
            assert blur.fits_dim(size, dims[place])
            assert blur.fits(
                inner, struct(array._replace(shape=Shape(dims[:place] + dims[place + 1 :]))), False
            )
        if -len(dims) - 1 <= axis <= len(dims):
            place = axis % (len(dims) + 1)
            outer = array._replace(shape=Shape((*dims[:place], 5, *dims[place:])))
            assert blur.fits(avals.add_axis(hazy, axis, 5), struct(outer), False)
    assert avals.remove_axis(Aval(Shape((N, 3)), F32), 0) == (N, Aval(Shape((3,)), F32))
    assert avals.add_axis(Aval(SCALAR, ANY_KEY), 0, N) == Aval(Shape((N,)), ANY_KEY)


def _scan(initial, returned):
    return jax.lax.scan(lambda *_: (returned, None), initial, length=1)


def _cond(a, b):
    return jax.lax.cond(True, lambda: a, lambda: b)


@pytest.mark.parametrize("x64", [False, True])
def test_promotion_carries_and_branches_on_all_pairs_of_dtypes(x64):
    undecided = 0
    for a, b in itertools.product(DISTINCT_DTYPES, repeat=2):
        total, carried, branched = (
            run(function, [Aval(SCALAR, a), Aval(SCALAR, b)], {}, x64) for function in (jnp.add, _scan, _cond)
        )
        assert fits_dtype(avals.promote(a, b), total, x64), (a, b)
        for setting in (None, x64):
            assert agrees(avals.carry_dtype_fits(a, b, setting), not isinstance(carried, Exception)), (a, b)
            assert agrees(avals.compare_dtypes(a, b, setting), not isinstance(branched, Exception)), (a, b)
        undecided += avals.carry_dtype_fits(a, b, x64) is Verdict.UNKNOWN
    assert undecided < 10


def test_a_verdict_that_depends_on_x64_is_unknown():
    verdicts = [avals.compare_dtypes(FLOAT, F32, x64) for x64 in (None, False, True)]
    assert verdicts == [Verdict.UNKNOWN, Verdict.SAME, Verdict.DIFFERENT]
    assert avals.compare_dtypes(FLOAT, dtype_named("float16")) is Verdict.DIFFERENT


def test_renaming_symbols():
    aval = Aval(Shape((avals.add_dims(N, 1), M, 3), BATCH), F32)
    assert list(avals.symbols_of(aval)) == [BATCH, N.symbol, M.symbol]
    renamed = avals.rename_symbols(aval, {N.symbol: M.symbol}.get)
    assert renamed == Aval(Shape((avals.add_dims(M, 1), None, 3), SOME_AXES), F32)


@pytest.mark.parametrize(
    ("aval", "text"),
    [
        (Aval(Shape((Size(BATCH), 128)), F32), "f32[batch, 128]"),
        (Aval(Shape((3,), SOME_AXES), FLOAT), "f32[..., 3]"),
        (Aval(Shape((None, 4)), avals.INT), "i32[?, 4]"),
        (Aval(Shape((Size(N.symbol, 2, -1),), BATCH), dtype_named("bfloat16")), "bf16[*batch, 2*n-1]"),
        (Aval(SCALAR, KEY), "key[]"),
        (LEGACY_KEY, "u32[2]"),
        (Aval(None, DType("float", None)), "float[...]"),
        (ANY_ARRAY, "array[...]"),
    ],
)
def test_display(aval, text):
    assert avals.show_aval(aval) == text


def test_shapes_are_shown_as_tuples():
    assert [avals.show_shape(Shape(dims)) for dims in [(), (3,), (3, N)]] == ["()", "(3,)", "(3, n)"]


def test_the_package_stands_alone_and_loads_its_table_on_demand():
    program = (
        "import sys, jaxlint.analysis.avals as avals; early = set(sys.modules); avals.row_for('')\n"
        "print(any('.table' in name for name in early), *sorted(sys.modules))"
    )
    eager, *loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    foreign = [name for name in loaded if name.startswith(("jax", "numpy")) and ".avals" not in name]
    assert (eager, foreign) == ("False", ["jaxlint", "jaxlint.analysis", "jaxlint.version"])
