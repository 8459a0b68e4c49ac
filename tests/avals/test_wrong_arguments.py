"""Arguments of the wrong sort are refused, and only where JAX refuses them too."""

from functools import partial
from random import Random

import pytest
from aval_examples import example
from aval_oracle import function_of, run

from jaxlint.analysis import avals
from jaxlint.analysis.avals import KEY, SCALAR, Aval, Mismatch, Shape, dtype_named

pytestmark = pytest.mark.filterwarnings("ignore")
WRONG = {
    "shape": [(2, None), (2.0, 3), 2.0, ((2,),), dtype_named("float32")],
    "dtype": [3, 1.0, 0, (2, 3), ()],
}


def array(*dims, dtype="float32"):
    return Aval(Shape(dims), dtype_named(dtype))


@pytest.mark.parametrize("parameter", WRONG)
def test_no_row_refuses_what_jax_takes(parameter):
    refused, taken = 0, set()
    for name, row in avals.all_rows().items():
        if parameter not in row.signature.named or not (row.shape or row.dtype or row.result):
            continue
        random = Random(name)
        outcome = partial(run, function_of(name), x64=False, on_host=name.startswith("numpy"))
        for wrong in WRONG[parameter]:
            args, keywords = example(row, random)
            if (position := row.position(parameter)) is not None and position < len(args):
                args[position] = wrong
            else:
                keywords[parameter] = wrong
            if isinstance(avals.apply(row, args, keywords), Mismatch):
                refused += 1
                if not isinstance(outcome(args, keywords), Exception):
                    taken.add(f"{name} {wrong}")
    assert refused and not sorted(taken)


@pytest.mark.parametrize(
    ("name", "args", "is_legal"),
    [
        ("numpy.zeros", [2, 3], False),
        ("numpy.ones", [(2, 1.5)], False),
        ("numpy.reshape", [array(4), (-2, 2)], False),
        ("numpy.reshape", [array(4), (-1, -1)], False),
        ("numpy.reshape", [array(4), (0, 2)], False),
        ("numpy.reshape", [array(0), (2, 3)], False),
        ("numpy.reshape", [array(0), (0, 3)], True),
        ("numpy.reshape", [array(0), (-1, 3)], True),
        ("numpy.reshape", [array(4), (True, 2)], False),
        ("numpy.reshape", [array(4), (True, 4)], True),
        ("numpy.transpose", [array(2, 3), (1, 1)], False),
        ("lax.select", [array(), array(2), array(2)], False),
        ("lax.select", [array(dtype="int32"), array(2), array(2)], True),
        ("random.normal", [(2, 3), Aval(SCALAR, KEY)], False),
    ],
)
def test_the_rule_and_jax_agree(name, args, is_legal):
    name = f"jax.{name}"
    assert isinstance(run(function_of(name), args, {}, False), Exception) != is_legal
    assert isinstance(avals.apply(avals.row_for(name), args), Mismatch) != is_legal


def test_a_string_indexes_no_array():
    assert isinstance(avals.index(array(2), "w"), Mismatch)
    # What is only thought to be an array may be a dict.
    assert not isinstance(avals.index(avals.ANY_ARRAY, "w"), Mismatch)
