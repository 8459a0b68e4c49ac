"""JAX is the oracle for shapes and contracts. The long run is `make shape-oracle`."""

import collections

import jax
import pytest
from shape_oracle import judge
from shape_programs import HEADER, ShapeProgram
from tally import check_outcomes


def test_the_analyzer_agrees_with_jax(tmp_path, pytestconfig):
    """Program `n` is `ShapeProgram(n).text()`, and they are numbered from `--program-seed` on."""
    count, first = pytestconfig.getoption("programs"), pytestconfig.getoption("program_seed")
    outcomes = collections.defaultdict(list)
    for seed in range(first, first + count):
        text = ShapeProgram(seed).text()
        verdict = judge(text, tmp_path)
        outcomes[verdict.outcome].append(f"{text}# program {seed}, {verdict.reason}")
        if seed % 2000 == 1999:
            jax.clear_caches()
    check_outcomes(
        "ShapeProgram", outcomes, sound_above=count / 2, faulty_above=count / 10, invalid_below=count / 10
    )


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("jnp.ones(2) + jnp.ones(2)", "sound"),
        ("jnp.ones(2) + jnp.ones(3)", "found"),
        ("jax.vmap(lambda a, b: a)(jnp.ones(2))", "found"),
        ("jnp.ones(2) + eval('jnp.ones(3)')", "missed"),
        ("jnp.ones(2) + eval('jnp.ones(3)')\njnp.ones(2) + jnp.ones(3)", "missed"),
        ("jnp.sin(eval('jnp.ones(2) + jnp.ones(3)'))", "missed"),
        ("(lambda a, b: a)(jnp.ones(2))", "invalid"),
        ("jnp.ones(2) + undefined", "invalid"),
        ("def never_called():\n    return jnp.ones(2) + jnp.ones(3)", "false"),
    ],
)
def test_the_oracle_tells_outcomes_apart(body, outcome, tmp_path):
    assert judge(f"{HEADER}{body}\n", tmp_path).outcome == outcome
