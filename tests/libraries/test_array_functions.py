"""Every function of NumPy and of JAX's array modules is called on tracers, and the analyzer must agree."""

import functools
import inspect
import pkgutil
import re
from typing import NamedTuple

import jax
import numpy as np
import pytest

from jaxlint import Checker, Options
from jaxlint.analysis import avals
from jaxlint.analysis.libraries import numpy as numpy_tables
from jaxlint.analysis.libraries import optax
from jaxlint.analysis.libraries.jax import random as jax_random

pytestmark = pytest.mark.filterwarnings("ignore")

JAX_MODULES = ["jax.numpy", "jax.numpy.linalg", "jax.numpy.fft", "jax.nn", "jax.ops", "jax.lax"]
JAX_MODULES += ["jax.lax.linalg", "jax.scipy.special", "jax.scipy.linalg"]
# These touch files or global settings.
NEVER_CALLED = re.compile(
    r"save|load|fromfile|fromregex|genfromtxt|memmap|info$|test$|show_|set(err|buf|_print)"
)
# Calls are tried in this order; `v` is a vector, `m` a matrix and `i` a vector of integers.
ARGUMENTS = [
    "v",
    "m",
    "v, v",
    "m, m",
    "m, v",
    "v, 2",
    "m, 1",
    "i",
    "i, i",
    "v, i",
    "m, 0, 1",
    "v, v, v",
    "v, i, 2",
    "2",
]
# Valid calls of the functions in the tables that none of those fits, or that have more sizes.
MORE_ARGUMENTS = ["2, 2", "0, 2, 1", "v, (4,)", "(2,)", "[v, v], 0", "v, 2, 0", "v, i, 0", "m, (1, 0)"]
MORE_ARGUMENTS += ["v, (1,), (2,)", "v, 1, 2", "v, 1, 2, 0", "i, size=2", "i, i, size=2", "i, length=2"]
MORE_ARGUMENTS += ["'int32', 2", "v, (2,), 'linear'", "m, i[None], 1", "0.5, 1.5, 2", "v, v, 0", "m, m, 1"]
HEADER = "import jax, numpy, optax\n"


def arrays():
    vector = np.arange(1, 5, dtype=np.float32)
    return {"v": vector, "m": np.diag(vector) + 1, "i": np.arange(4, dtype=np.int32)}


def evaluate(text, **values):
    return eval(text, {"jax": jax, "numpy": np, "optax": pkgutil.resolve_name("optax"), **values})


def traced(text):
    """What an expression gives when its arrays are traced; the exception, if it raises."""
    results = []
    try:
        jax.eval_shape(lambda values: results.append(evaluate(text, **values)), arrays())
    except Exception as error:
        return error
    return results[0]


def raises(text):
    return isinstance(traced(text), Exception)


def calls(name, choices):
    """The calls that the function's signature admits."""
    function = pkgutil.resolve_name(name)
    for arguments in choices:
        try:
            evaluate(f"bind({arguments})", bind=inspect.signature(function).bind, **arrays())
        except TypeError:
            continue
        except ValueError:
            pass  # It has no signature.
        yield f"{name}({arguments})"


def functions(module):
    members = vars(pkgutil.resolve_name(module)).items()
    names = [name for name, member in members if name[0].islower() and callable(member)]
    return [f"{module}.{name}" for name in names if not NEVER_CALLED.match(name)]


class Sample(NamedTuple):
    call: str
    result: object


@functools.cache
def samples(module):
    """One call of each function that works on tracers."""
    found = []
    for name in functions(module):
        tried = (Sample(call, traced(call)) for call in calls(name, ARGUMENTS))
        found += [next((sample for sample in tried if not isinstance(sample.result, Exception)), None)]
    return [sample for sample in found if sample]


@pytest.fixture
def reported(tmp_path):
    """Of some statements, each in a transformed function of its own, those that get a finding."""

    def reported(statements, rules=("tracers", "JAX403"), transform="jax.jit"):
        statements = list(statements)
        function = "@{}\ndef f{}(v: jax.Array, m: jax.Array, i: jax.Array):\n    {}\n"
        text = "".join(function.format(transform, *numbered) for numbered in enumerate(statements))
        report = Checker(Options(select=rules)).check(tmp_path / "probe.py", HEADER + text)
        assert report.internal_error is None
        return sorted({statements[(finding.line - 2) // 3] for finding in report.findings})

    return reported


def works_on_host(call):
    try:
        evaluate(call, **arrays())
    except Exception:
        return False
    return True


@pytest.mark.parametrize("module", ["numpy", "numpy.linalg", "numpy.fft"])
def test_numpy_is_reported_where_it_refuses_a_tracer(module, reported):
    tried = [next(filter(works_on_host, calls(name, ARGUMENTS[:-1])), None) for name in functions(module)]
    tried = {call for call in tried if call}
    refused = set(filter(raises, tried))
    assert len(refused) > len(tried) / 2
    assert reported(tried - refused) == []
    # Whether these raise depends on more than their first argument.
    lenient = {"choose", "take", "nonzero", "broadcast_shapes", "may_share_memory", "shares_memory"}
    assert {call.partition("(")[0].split(".")[-1] for call in refused - set(reported(refused))} <= lenient


def test_numpy_tables_name_real_functions():
    names = f"{numpy_tables.STATIC} {numpy_tables.DELEGATING}".split()
    assert [name for name in names if not hasattr(np, name)] == []


@pytest.mark.parametrize("module", JAX_MODULES)
def test_calls_that_work_are_not_reported(module, reported):
    assert len(samples(module)) >= len(functions(module)) / 3
    assert reported(f"return {sample.call}" for sample in samples(module)) == []


@pytest.mark.parametrize("module", JAX_MODULES)
def test_tuples_and_host_values_are_not_taken_for_arrays(module, reported):
    others = [sample.call for sample in samples(module) if not isinstance(sample.result, jax.core.Tracer)]
    assert reported(f"return 1 if {call} else 0" for call in others) == []


@pytest.mark.parametrize("module", ["jax.numpy", "jax.nn"])
def test_arrays_are_known_to_be_traced(module, reported):
    tests = [
        f"return 1 if {call} else 0" for call, result in samples(module) if isinstance(result, jax.Array)
    ]
    assert len(reported(tests)) >= 0.95 * len(tests)


def is_concrete_under_grad(call):
    """Whether the result has no derivative, so that `grad` alone would hand back a plain array."""
    answers = []

    def function(values):
        answers.append(type(evaluate(call, **values)) is not type(values["v"]))
        return 0.0

    try:
        jax.eval_shape(jax.grad(function), {name: arrays()[name] for name in "vm"})
    except Exception:
        return False
    return answers[0]


@pytest.mark.parametrize("module", ["jax.numpy", "jax.nn", "jax.lax"])
def test_results_without_a_derivative_are_concrete_under_grad(module, reported):
    tried = [call for call, result in samples(module) if isinstance(result, jax.Array) and "(v" in call]
    conversions = [f"return numpy.asarray({call})" for call in tried]
    found = reported(conversions, transform="jax.grad")
    assert found
    assert [
        call
        for call, text in zip(tried, conversions, strict=True)
        if text in found and is_concrete_under_grad(call)
    ] == []


def rows_with(fact):
    rows = avals.all_rows().items()
    return {
        name: getattr(row, fact)
        for name, row in rows
        if getattr(row, fact) and not name.startswith("jax.Array")
    }


def with_a_traced_number(call):
    return [f"{call[: n.start()]}i[1]{call[n.end() :]}" for n in re.finditer(r"(?<![\w.])\d(?![\w.])", call)]


def test_sizes_must_really_be_concrete(reported):
    """No call that is reported for a traced size may work."""
    tried = [
        call
        for name in rows_with("static")
        if name.startswith("jax.")
        for call in calls(name, ARGUMENTS + MORE_ARGUMENTS)
    ]
    found = reported(changed for call in tried for changed in with_a_traced_number(call))
    assert len({call.partition("(")[0] for call in found}) > 90
    assert [call for call in found if not raises(call)] == []


def test_data_dependent_sizes_raise_unless_fixed(reported):
    for name, keyword in rows_with("sized_by").items():
        fixed = next(call for call in calls(name, [f"i, {keyword}=2", f"i, i, {keyword}=2"]))
        unfixed = fixed.replace(f", {keyword}=2", "")
        assert not raises(fixed)
        assert isinstance(traced(unfixed), jax.errors.ConcretizationTypeError)
        assert reported([fixed, unfixed]) == [unfixed]


def test_optax_losses_give_one_array():
    for name in optax.LOSSES.split():
        results = map(traced, calls(f"optax.{name}", ["v", "v, v", "m, i"]))
        assert any(isinstance(result, jax.Array) for result in results), name


def test_samplers_take_their_shape_where_the_table_says():
    for name, position in jax_random.SAMPLERS.items():
        parameters = inspect.signature(getattr(jax.random, name)).parameters.values()
        positional = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
        assert position == (positional.index("shape") if "shape" in positional else None), name


def test_the_functions_that_consume_a_key_are_those_that_jax_says(reported):
    """JAX's own checker refuses a second use of a consumed key."""
    others = ["", ", 2", ", v", ", v, v", ", v, m", ", v, v, v", ", (2,)", ", (2,), 0, 3", ", 1.0, 1.0"]
    verdicts = {}
    for name in functions("jax.random"):
        if next(iter(inspect.signature(pkgutil.resolve_name(name)).parameters), "") in ("key", "keys"):
            choices = calls(name, [f"i{rest}" for rest in others])
            choices = [call.replace("(i", "(k", 1) for call in choices]
            call = next(call for call in choices if not raises(with_key(call)))
            twice = f"{call}, jax.random.bits(k)"
            with jax.debug_key_reuse(True):
                outcome = traced(f"jax.jit(lambda: {with_key(twice)})()")
            verdicts[f"k = jax.random.key(i[0]); return {twice}"] = isinstance(
                outcome, jax.errors.KeyReuseError
            )
    consuming = sorted(text for text, consumes in verdicts.items() if consumes)
    assert len(consuming) > len(jax_random.SAMPLERS)
    assert reported(verdicts, ["JAX2"]) == consuming


def with_key(text):
    return f"(lambda k: ({text}))(jax.random.key(i[0]))"
