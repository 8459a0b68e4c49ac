"""The scripts of corpus/ that measure array types, on scratch code. Real JAX confirms the injected faults."""

import importlib
import runpy
from collections import Counter

import pytest
from samples import ROOT

SOUND = """
    from functools import partial
    import jax
    import jax.numpy as jnp
    from jax import lax

    @partial(jax.vmap, in_axes=(None, 0))
    def predict(weights, x):
        return x @ weights

    def loss(weights, xs):
        outputs = predict(weights, xs)
        return jnp.sum(outputs), outputs

    def step(carry, x):
        total, count = carry
        carry = (total + x, count + 1)
        return carry, None

    def main():
        gradient, _ = jax.grad(loss, has_aux=True)(jnp.ones((3, 2)), jnp.ones((5, 3)))
        start = (0.0, 0)
        sums, _ = lax.scan(step, start, jnp.ones(4))
        doubled = lax.fori_loop(0, 3, lambda i, c: (c[0] * 2, c[1]), (1.0, 0.0))
        return gradient, sums, doubled, lax.while_loop(lambda c: c[0] < 3, lambda c: [c[0] + 1, 1], [0, 0])
"""
NOT_SHOWN = """
    import jax
    import jax.numpy as jnp

    def any_tree(carry, x):
        return jax.tree.map(jnp.sin, carry), x

    def either(carry, x):
        if False:
            return (x, x), x
        return carry, x

    def main(f, xs, axes, flag):
        jax.lax.scan(any_tree, (0.0, 1.0), xs)
        jax.lax.scan(either, (0.0, 1.0), xs)
        jax.vmap(f, in_axes=(0, *axes))
        jax.pmap(f, in_axes=(0, None), static_broadcasted_argnums=1)
        jax.jacfwd(f, has_aux=True)
        jax.grad(f, has_aux=flag)
        return xs @ xs, jnp.zeros((3, 3))
"""
READS = """
    import jax.numpy as jnp

    def width(x):
        return x.shape

    def f(unknown, size):
        rows, columns = unknown.shape
        if False:
            return size.shape
        return unknown.shape, jnp.zeros((size, 3)).shape, width(jnp.zeros(2)), width(jnp.zeros(3))
"""


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "corpus")
    return importlib.import_module


@pytest.mark.parametrize("seed", [0, 1])
def test_every_injection_fails_under_jax_and_is_found(script, write, seed):
    injection = script("type_injection")
    path = write("project/model.py", SOUND)
    runpy.run_path(str(path))["main"]()
    injections = injection.sample([path.parent], cap=10, per_project=10, seed=seed)
    assert {each.kind for each in injections} == set(injection.FAULTS)
    for each, found in injection.outcomes(injections):
        with pytest.raises((TypeError, ValueError, IndexError)):
            runpy.run_path(str(write("edited.py", each.text.encode())))["main"]()
        assert found, (each.kind, each.replacement)


def test_nothing_is_injected_where_the_result_might_be_sound(script, write):
    folder = write("project/model.py", NOT_SHOWN).parent
    assert script("type_injection").sample([folder], cap=10, per_project=10, seed=0) == []


def test_the_sample_is_seeded_and_spread_over_the_projects(script, write):
    sample = script("type_injection").sample
    folders = [write(f"{name}/model.py", SOUND).parent for name in "abc"]
    chosen = sample(folders, cap=2, per_project=3, seed=0)
    assert chosen == sample(folders, cap=2, per_project=3, seed=0)
    assert set(Counter(each.kind for each in chosen).values()) == {2}
    assert set(Counter((each.kind, each.release) for each in chosen).values()) == {1}


def test_only_a_new_finding_of_the_two_families_is_credit(script, write):
    injection = script("type_injection")
    faulty = "import jax\njax.numpy.ones(2) + jax.numpy.ones(3)\n"
    reuse = "def f(key):\n    return jax.random.normal(key) + jax.random.uniform(key)\n"
    path = write("project/model.py", faulty)
    edit = injection.Injection(path.parent, path, 1, "swap-sizes", "", f"\n{faulty}{reuse}", {path})
    assert list(injection.outcomes([edit])) == [(edit, False)]


def test_each_read_of_a_shape_counts_once(script, write):
    assert script("known_shapes").count(write("project/model.py", READS).parent) == {
        "written": 5,
        "evaluated": 4,
        "a rank": 3,
        "a size, as a number or a symbol": 3,
        "a size, as a number": 2,
        "every size, as a number": 1,
    }
