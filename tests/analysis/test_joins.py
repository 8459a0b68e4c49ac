"""Where paths meet, a value may lose what is known of it, but never gains anything from one path alone."""

import ast
import itertools

import pytest

from jaxlint import Checker
from jaxlint.analysis.avals import Aval, Shape
from jaxlint.analysis.machine.heap import Heap
from jaxlint.analysis.machine.joins import join
from jaxlint.analysis.values import base as values
from jaxlint.analysis.values import facts
from jaxlint.analysis.values.base import UNKNOWN, Choice, Const, Data, Entries, Tuple

ARRAYS = [Data("array", fact=fact) for fact in (None, facts.MASK)]
ARRAYS += [Data("array", aval=Aval(Shape((size,)))) for size in (2, 9)]
SCALARS = [*map(Const, (0, 1, True, 1.0, "a", "b")), values.NUMBER, values.TEXT, values.HOST]
LEAVES = [*ARRAYS, *SCALARS, Data("array", fact=facts.DECLARED), Data("key"), Data("tree"), values.NUMPY]
CONTAINERS = [
    Tuple(()),
    Tuple((ARRAYS[1],)),
    Tuple((ARRAYS[2], Const(1))),
    Tuple((), ARRAYS[0]),
    Entries({"a": Const(1)}),
    Entries({"a": Const(2), "b": ARRAYS[0]}),
]
VALUES = [
    *LEAVES,
    *CONTAINERS,
    UNKNOWN,
    values.NONE,
    values.external("math.sin"),
    values.external("math.cos"),
]


def meaning(value):
    """What a value says, without its identity or the order of its options."""
    match value:
        case Data():
            return value.kind, value.fact
        case Const():
            return ast.dump(ast.Constant(value.value))
        case Tuple():
            return tuple(map(meaning, value.items)), meaning(value.rest)
        case Entries():
            return {key: meaning(held) for key, held in value.known.items()}, meaning(value.rest)
        case Choice():
            return sorted(repr(meaning(option)) for option in value.options)
    return value and value.name


def joined(first, second):
    return join(first, second, Heap())


def test_a_join_of_equal_values_loses_nothing():
    for one, other in itertools.product(VALUES, repeat=2):
        first, second = joined(one, other), joined(one, other)
        assert meaning(joined(first, second)) == meaning(first)


def test_the_order_of_two_paths_does_not_matter():
    for one, other in itertools.combinations(VALUES, 2):
        assert meaning(joined(one, other)) == meaning(joined(other, one))


def test_the_grouping_of_three_paths_does_not_matter():
    for a, b, c in itertools.product([*LEAVES, UNKNOWN, values.NONE], repeat=3):
        assert meaning(joined(joined(a, b), c)) == meaning(joined(a, joined(b, c)))


def test_joining_a_path_again_changes_nothing():
    for one, other in itertools.product(VALUES, repeat=2):
        both = joined(one, other)
        assert meaning(joined(both, other)) == meaning(both)


def test_nothing_is_known_of_a_join_with_the_unknown():
    assert {meaning(joined(value, UNKNOWN)) for value in (*LEAVES, *CONTAINERS)} == {meaning(UNKNOWN)}


def test_a_fact_survives_only_if_both_paths_have_it():
    for one, other in itertools.product(ARRAYS, repeat=2):
        assert joined(one, Data("array", fact=other.fact)).fact == (one.fact if one is other else None)


def test_an_identity_survives_only_if_both_paths_have_it():
    one, other = values.named(Data("key")), values.named(Data("key"))
    assert joined(one, Data("key", cell=one.cell)).cell is one.cell
    assert joined(one, other).cell is None


@pytest.mark.parametrize("use", ["int(y)", "x[y]", "jnp.zeros(y)"])
def test_swapping_the_arms_of_a_test_changes_no_finding(tmp_path, use):
    def codes(first, second):
        program = "import jax, jax.numpy as jnp\n@jax.jit\ndef f(x):\n"
        program += f"    y = {first} if unseen() else {second}\n    return {use}\n"
        return [finding.code for finding in Checker().check(tmp_path / "a.py", program).findings]

    assert codes("x > 0", "x < 0")
    for one, other in itertools.combinations(["x > 0", "x + 1", "3", "None", "[0]", "unseen(x)"], 2):
        assert codes(one, other) == codes(other, one), (one, other)
