"""Syntax that the analysis does not know, and bugs in the analysis, cost as little as they can."""

import ast
import sys

import pytest
from faults import places

from jaxlint import Checker
from jaxlint.analysis.interpreter.dispatch import EXPRESSIONS

FAULTY = "@jax.jit\ndef {}(x):\n    return int(x)\n"


@pytest.mark.skipif(sys.version_info < (3, 14), reason="t-strings are new in Python 3.14")
def test_a_template_string_is_looked_into(tmp_path):
    program = "import jax\n@jax.jit\ndef f(x):\n    return t'{int(x)} and {x!r:>{3}}'\n"
    assert [finding.code for finding in Checker().check(tmp_path / "a.py", program).findings] == ["JAX302"]


def test_an_unknown_kind_of_expression_is_looked_into(cli, write, monkeypatch):
    # An f-string without its evaluators is built just like a t-string.
    monkeypatch.delitem(EXPRESSIONS, ast.JoinedStr)
    monkeypatch.delitem(EXPRESSIONS, ast.FormattedValue, raising=False)
    write("a.py", "import jax\n@jax.jit\ndef f(x):\n    if f'{int(x)}':\n        return float(x)\n")
    assert places(cli("check", "--no-cache", "--format", "concise", "a.py")) == [
        "a.py:4:11: JAX302",
        "a.py:5:16: JAX302",
    ]


@pytest.fixture
def sets_crash(monkeypatch):
    def crash(node, frame):
        raise ZeroDivisionError("a planted bug")

    monkeypatch.setitem(EXPRESSIONS, ast.Set, crash)


@pytest.mark.usefixtures("sets_crash")
@pytest.mark.parametrize(
    "crashing",
    ["def broken(x):\n    return {x}\n", "if jax:\n    {1}\n", "jax.jit(lambda x:\n    {x})(1.0)\n"],
    ids=["function", "top level", "under a transform"],
)
def test_an_internal_error_costs_one_entry_point(cli, write, crashing):
    # The last line would be a fault if the transform that crashed were thought to go on.
    write("a.py", f"import jax\n{FAULTY.format('f')}{crashing}{FAULTY.format('g')}int(jax.numpy.ones(()))\n")
    outcome = cli("check", "--no-cache", "--format", "concise", "a.py")
    found = {(int(place.split(":")[1]), place[-6:]) for place in places(outcome)}
    assert found == {(4, "JAX302"), (5, "JAX003"), (9, "JAX302")}
    assert outcome.status == 2


@pytest.mark.usefixtures("sets_crash")
def test_an_internal_error_deep_in_calls_shows_a_few_lines(cli, write):
    calls = "".join(f"def f{n}(x):\n    return f{n - 1}(x)\n" for n in range(1, 30))
    write("a.py", f"import jax\ndef f0(x):\n    return {{x}}\n{calls}")
    outcome = cli("check", "--no-cache", "--format", "concise", "a.py")
    assert "ZeroDivisionError: a planted bug" in outcome.err
    assert len(outcome.err.splitlines()) < 20
