"""What the rules must know and say. The comparison with JAX shows only that what they say is true."""

from random import Random

import pytest
from aval_examples import example
from aval_oracle import EFFORT, SEED

from jaxlint.analysis import avals
from jaxlint.analysis.avals import (
    ANY_ARRAY,
    ANY_KEY,
    KEY,
    LEGACY_KEY,
    SCALAR,
    SOME_AXES,
    UNKNOWN,
    Aval,
    Culprit,
    Mismatch,
    Number,
    Repeated,
    Shape,
    Size,
    Symbol,
    binary,
    dtype_named,
    index,
    update,
)

N, D = Size(Symbol("n")), Size(Symbol("d"))
ALL = slice(None)


def array(*dims, dtype="float32", batch=None):
    return Aval(Shape(dims, batch), dtype_named(dtype))


def call(name, *args, hazards=None, **keywords):
    row = avals.row_for(name) or avals.row_for(f"jax.{name}") or avals.row_for(f"jax.numpy.{name}")
    return avals.apply(row, args, keywords, hazards)


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (binary("matmul", array(N, D), array(D, 8)), "f32[n, 8]"),
        (binary("matmul", array(D, batch=Symbol("batch")), array(D, 8)), "f32[*batch, 8]"),
        (binary("mul", array(N, dtype="bfloat16"), Number()), "bf16[n]"),
        (binary("add", array(N, 3), UNKNOWN), "array[..., ?, 3]"),
        (binary("pow", array(N), 2), "f32[n]"),
        (index(array(N, D), (slice(1, None), None)), "f32[n-1, 1, d]"),
        (index(array(3, 4, 5), (0, ALL, array(2, dtype="int32"))), "f32[2, 4]"),
        (index(array(3, batch=SOME_AXES), (..., slice(2))), "f32[..., 2]"),
        (index(call("random.split", UNKNOWN, 3), 0), "key[]"),
        (update(array(N, 3), UNKNOWN, UNKNOWN), "f32[n, 3]"),
        (avals.attribute(array(N, 3), "T"), "f32[3, n]"),
        (call("sum", UNKNOWN), "array[]"),
        (call("mean", array(N, D), axis=-1, keepdims=True), "f32[n, 1]"),
        (call("zeros", (N, UNKNOWN), dtype="int8"), "i8[n, ?]"),
        (call("reshape", array(N, D, 6), (N, D, 2, -1)), "f32[n, d, 2, 3]"),
        (call("reshape", array(N, 28, 28), (-1, 784)), "f32[n, 784]"),
        (call("concatenate", [array(N, 2), array(1, 2)]), "f32[n+1, 2]"),
        (call("stack", Repeated(array(D))), "f32[?, d]"),
        (call("array", [[1, 2.0], [Number(), 4]]), "f32[2, 2]"),
        (call("einsum", "bi,io->bo", array(N, D), UNKNOWN), "array[n, ?]"),
        (call("einops.rearrange", array(N, 12), "b (h d) -> h b d", h=3), "f32[3, n, 4]"),
        (call("random.split", LEGACY_KEY, N), "u32[n, 2]"),
        (call("random.normal", UNKNOWN, (N, 2)), "f32[n, 2]"),
        (call("random.uniform", UNKNOWN, (N,), minval=UNKNOWN), "f32[n]"),
        (call("nn.one_hot", array(N, dtype="int32"), 10), "f32[n, 10]"),
    ],
)
def test_known_results(result, text):
    assert avals.show_aval(result) == text


@pytest.mark.parametrize(
    ("result", "kind", "shown", "operands"),
    [
        (binary("add", array(N, 3), array(4)), "broadcast", "(n, 3) and (4,)", [(0,), (1,)]),
        (binary("matmul", array(2, 1), array(3, 2)), "contraction", "(2, 1) and (3, 2)", [(0,), (1,)]),
        (binary("and", array(2), array(2, dtype="bool")), "dtype", "f32", [(0,)]),
        (
            call("reshape", array(N, 6), shape=(N, 4)),
            "reshape",
            "(n, 6) cannot be reshaped to (n, 4)",
            [(0,), ("shape",)],
        ),
        (
            call("concatenate", [array(2, 3), UNKNOWN, array(2, 4)]),
            "concatenate",
            "(2, 3) and (2, 4)",
            [(0, 0), (0, 2)],
        ),
        (call("stack", [array(2), array(3)]), "concatenate", "(2,) and (3,)", [(0, 0), (0, 1)]),
        (call("split", array(5), 2), "split", "size 5", [(0,), (1,)]),
        (call("sum", array(N), axis=1), "axis", "Axis 1", [(0,)]),
        (call("transpose", array(2, 3), (0, 2, 1)), "rank", "(2, 3)", [(0,)]),
        (
            call("einsum", "ij,jk", array(2, 3), array(4, 5)),
            "contraction",
            "`j` the sizes 3 and 4",
            [(1,), (2,)],
        ),
        (call("einops.rearrange", array(7), "(a b) -> a b", a=2), "pattern", "`(a b)`", [(0,)]),
        (call("lax.select", UNKNOWN, array(3), 0.0), "size", "(3,) and ()", [(1,), (2,)]),
        (call("lax.add", array(3), array(3, dtype="int32")), "dtype", "f32 and i32", [(0,), (1,)]),
        (call("linalg.inv", array(2, 3)), "size", "(2, 3)", [(0,)]),
        (call("random.normal", Aval(Shape((1,)), ANY_KEY)), "key", "(1,)", [(0,)]),
        (call("random.split", 42), "key", "A number", [(0,)]),
        (
            call("random.uniform", LEGACY_KEY, minval=array(3)),
            "broadcast",
            "(3,) does not broadcast to ()",
            [("minval",)],
        ),
        (call("optax.l2_loss", array(N, 1), array(N)), "size", "(n, 1) and (n,)", [(0,), (1,)]),
        (index(array(3), (0, 0)), "index", "(3,)", [(0,), (1,)]),
        (index(array(3), Number("float")), "index", "f32", [(1,)]),
        (index(array(3), array(4, dtype="bool")), "index", "(4,)", [(1,), (0,)]),
        (
            update(array(3), 0, array(1)),
            "update",
            "(1,) is written to a part of shape ()",
            [(2,), (0,), (1,)],
        ),
    ],
)
def test_mismatches(result, kind, shown, operands):
    assert (result.kind, result.operands) == (kind, tuple(Culprit(*operand) for operand in operands))
    assert shown in result.message
    assert result.remedy.endswith(".")


@pytest.mark.parametrize(
    ("operation", "kinds"),
    [
        (lambda found: binary("sub", array(N), array(N, 1), found), ["outer-broadcast"]),
        (lambda found: binary("sub", array(N), array(D, 1), found), []),
        (lambda found: update(array(3, dtype="int32"), 0, 0.5, "set", found), ["float-into-integer"]),
        (lambda found: update(array(3, dtype="int32"), 0, 1.0, "set", found), []),
        (
            lambda found: call("full_like", array(3, dtype="int32"), 0.5, hazards=found),
            ["float-into-integer"],
        ),
        (lambda found: binary("add", array(3, dtype="uint8"), 256, found), ["overflow"]),
        (lambda found: binary("truediv", array(3, dtype="uint8"), 256, found), []),
        (lambda found: call("where", UNKNOWN, array(3, dtype="float16"), -1e9, hazards=found), ["overflow"]),
        (lambda found: call("where", UNKNOWN, array(3, dtype="float16"), float("inf"), hazards=found), []),
        (lambda found: index(array(3, 2), (0, 2), found), ["out-of-bounds"]),
        (lambda found: index(array(N), N, found), ["out-of-bounds"]),
        (lambda found: index(array(3, N), (-3, 9), found), []),
        (lambda found: call("Array.at.get", array(3), 3, mode="fill", hazards=found), []),
    ],
)
def test_hazards(operation, kinds):
    found = []
    assert isinstance(operation(found), Aval)
    assert [hazard.kind for hazard in found] == kinds


def test_results_that_are_no_arrays():
    assert avals.attribute(array(N, None), "shape") == (N, Number("int"))
    assert avals.attribute(Aval(SCALAR, ANY_KEY), "shape") == Repeated(Number("int"))
    assert binary("mul", 2, N) == Size(N.symbol, 2)
    assert binary("eq", array(3), None) is None
    assert call("exp", UNKNOWN) is None
    assert call("clip", array(3), a_min=0) is None


def test_numpy_keeps_only_the_rules_for_shapes():
    assert avals.as_numpy(binary("add", array(3), array(3, dtype="int32"))) == Aval(Shape((3,)))
    assert avals.as_numpy(binary("add", array(3), array(4))).kind == "broadcast"
    assert avals.as_numpy(update(array(3), ALL, array(1, 3))) is None


ODD = [
    UNKNOWN, None, ..., True, 0, -1, -7, 10**30, 10**400, 1.5, float("nan"), 1j, "", "ij->", "a -> (a",
    b"x", {}, object(), (), [], [[]], (None,), (1, (2, "x")), [(1, 2, 3), ()], ((), ()), (-1, -1),
    slice("a", 0.5, 0), slice(N, -1), slice(10**30), N, Size(N.symbol, -1), Number(), Number("bool"),
    Repeated(UNKNOWN), Repeated([1]), KEY, avals.FLOAT, ANY_ARRAY, array(), array(0), array(N, None),
    array(10**12), array(2, batch=SOME_AXES), Aval(None, KEY), Aval(SCALAR, ANY_KEY),
]  # fmt: skip


def test_odd_operands_never_raise():
    random, mismatches = Random(SEED), 0
    for row in avals.all_rows().values():
        for _ in range(60 * EFFORT):
            args, keywords = example(row, random)
            args = [random.choice(ODD) if random.random() < 0.4 else arg for arg in args]
            args = random.choice([args] * 8 + [args[:-1], [*args, random.choice(ODD)]])
            keywords |= {name: random.choice(ODD) for name in row.signature.defaults if random.random() < 0.1}
            mismatches += isinstance(avals.apply(row, args, keywords, []), Mismatch)
    assert mismatches > 500
