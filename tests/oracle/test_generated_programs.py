"""JAX is the oracle: generated programs are run, and the analyzer must agree with what happens.

The long run is `pytest tests/oracle/test_generated_programs.py --programs 5000 --program-seed 1 -s`.
"""

import collections

import array_oracle
import jax
import key_oracle
import pytest
from array_programs import ArrayProgram
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies
from key_programs import KeyProgram
from tally import check_outcomes


@pytest.fixture(autouse=True)
def quick_compilation():
    previous = jax.config.values["jax_disable_most_optimizations"]
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", previous)
    jax.clear_caches()


def generate(sort, count, start):
    """Different programs. Hypothesis gives each its source of randomness."""
    programs = {}

    @seed(start)
    @settings(
        max_examples=2 * count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategies.randoms(use_true_random=True))
    def collect(random):
        if len(programs) < count:
            programs[sort(random).text()] = None

    collect()
    assert len(programs) == count
    return list(programs)


@pytest.mark.parametrize(
    ("sort", "judge"),
    [(ArrayProgram, array_oracle.judge), (KeyProgram, key_oracle.judge)],
    ids=["arrays", "keys"],
)
def test_the_analyzer_agrees_with_jax(sort, judge, tmp_path, pytestconfig):
    count = pytestconfig.getoption("programs")
    outcomes = collections.defaultdict(list)
    for number, text in enumerate(generate(sort, count, pytestconfig.getoption("program_seed")), 1):
        verdict = judge(text, tmp_path)
        outcomes[verdict.outcome].append(f"{text}# {verdict.reason}")
        if number % 500 == 0:
            jax.clear_caches()
    check_outcomes(
        sort.__name__, outcomes, sound_above=count / 3, faulty_above=count / 8, invalid_below=count / 15
    )


HEADER = "import jax\nimport jax.numpy as jnp\nfrom jax import random\n"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return x if x.ndim else -x", "sound"),
        ("return x if x[0] else -x", "found"),
        ("return x if eval('x[0]') else -x", "missed"),
        ("return x + undefined", "invalid"),
        ("if eval('x.size') > 9:\n        float(x[0])", "latent"),
        ("if eval('x.size') > 9:\n        float(x[0])  # guarded", "false"),
    ],
)
def test_the_array_oracle_tells_outcomes_apart(body, outcome, tmp_path):
    text = f"{HEADER}def f(x):\n    {body}\njax.jit(f)(jnp.ones(3))\n"
    assert array_oracle.judge(text, tmp_path).outcome == outcome


@pytest.mark.parametrize(
    ("body", "reused"),
    [
        ("random.normal(key), random.normal(random.fold_in(key, 1))", False),
        ("random.normal(key), jax.jit(lambda k: random.split(k))(key)", True),
        ("jax.vmap(lambda k: random.normal(k))(random.split(key))", False),
        ("jax.vmap(lambda x: random.normal(key))(jnp.ones(2))", True),
        ("jax.lax.scan(lambda k, x: (k, random.normal(k)), key, jnp.ones(2))", True),
        ("jax.lax.cond(True, lambda: random.normal(key), lambda: random.uniform(key))", False),
    ],
)
def test_the_key_oracle_sees_real_reuse(body, reused):
    text = f"{HEADER}def main(seed):\n    key = random.key(seed)\n    {body}\n"
    assert (key_oracle.reused_at(text, {}) is not None) == reused
