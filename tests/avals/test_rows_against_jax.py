"""Every row, operator and attribute is compared with JAX on random operands, legal and illegal."""

import operator
from functools import partial
from random import Random

import jax
import pytest
from aval_examples import Scene, example
from aval_oracle import EFFORT, SEED, false_claims, function_of, method_named, run

from jaxlint.analysis import avals
from jaxlint.analysis.avals.interface import ATTRIBUTES, BINARY_OPERATORS, SHARED_METHODS, UNARY_OPERATORS

pytestmark = pytest.mark.filterwarnings("ignore")
RULED = {name: row for name, row in avals.all_rows().items() if row.shape or row.dtype or row.result}


def runnable(name):
    function = function_of(name)
    if name == "jax.lax.with_sharding_constraint":
        return lambda x, _: function(x, jax.sharding.SingleDeviceSharding(jax.devices()[0]))
    if "axis_name" in RULED[name].parameters:
        return lambda *args: jax.vmap(
            lambda: function(*args), axis_name="lanes", axis_size=2, out_axes=None
        )()
    return function


def compare(name, function, rule, make, count, **options):
    """Try `count` calls, and more until JAX accepts one of which the rule knows something."""
    random = Random(f"{SEED} {name}")
    wrong, informative = [], 0
    for number in range(max(count * EFFORT, 400)):
        if informative and number >= count * EFFORT:
            break
        args, keywords = make(random)
        x64 = random.random() < 0.5
        truth = run(function, args, keywords, x64, **options)
        wrong += false_claims(rule, args, keywords, truth, x64, random)
        informative += not isinstance(truth, Exception) and rule(args, keywords) is not None
    assert not wrong, "\n".join(wrong[:3])
    assert informative


@pytest.mark.parametrize("name", RULED)
def test_row(name):
    row, indexes = RULED[name], "x index" in RULED[name].parameters
    count = 150 if name.endswith(("__getitem__", ".at.set")) else 20 if "ein" in name else 5
    options = {"on_host": name.startswith("numpy"), "concrete_masks": indexes}
    # JAX 0.10 checks the sizes of these only when it lowers them.
    options["lower"] = name in ("jax.lax.reshape", "jax.random.uniform")
    compare(name, runnable(name), partial(avals.apply, row), partial(example, row), count, **options)


def on_arrays(make):
    """Examples whose first operand is an array."""

    def made(random):
        while not isinstance((call := make(random))[0][0], avals.Aval):
            pass
        return call

    return made


@pytest.mark.parametrize("name", sorted(SHARED_METHODS))
def test_method(name):
    row = avals.method_row(name)
    compare(name, method_named(name), partial(avals.apply, row), on_arrays(partial(example, row)), 4)


@pytest.mark.parametrize("name", BINARY_OPERATORS)
def test_binary_operator(name):
    def make(random):
        scene = Scene(random)
        return random.sample([scene.array(), scene.value() if scene.chance(0.95) else None], 2), {}

    function = divmod if name == "divmod" else getattr(operator, f"__{name}__")
    compare(
        name,
        function,
        lambda args, _: avals.binary(name, *args),
        make,
        60 if name in ("add", "matmul") else 12,
    )


def one_array(random):
    return [Scene(random).array()], {}


@pytest.mark.parametrize("name", UNARY_OPERATORS)
def test_unary_operator(name):
    compare(name, getattr(operator, name), lambda args, _: avals.unary(name, *args), one_array, 12)


@pytest.mark.parametrize("name", [*ATTRIBUTES, "dtype"])
def test_attribute(name):
    def rule(args, _):
        return avals.attribute(args[0], name) if isinstance(args[0], avals.Aval) else None

    compare(name, operator.attrgetter(name), rule, one_array, 12)


def test_indexing_keys():
    def make(random):
        scene = Scene(random)
        return [
            scene.pick(
                scene.array(scene.dims, avals.KEY), scene.array((*scene.dims, 2), avals.LEGACY_KEY.dtype)
            ),
            scene.index(),
        ], {}

    compare("keys", operator.getitem, lambda args, _: avals.index(*args), make, 80, concrete_masks=True)
