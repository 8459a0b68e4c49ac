"""Summaries only save time: findings are the same without them, and in any order of files."""

import itertools
from random import Random

import pytest
from analysis.test_analysis_cases import cases
from array_programs import ArrayProgram
from key_programs import KeyProgram
from samples import ROOT

from jaxlint import Checker, Options
from jaxlint.analysis.interpreter import core, entries, summaries


def samples(pattern):
    return {path: path.read_text(encoding="utf-8") for path in sorted(ROOT.glob(pattern))}


def generated(sort):
    return {f"seed{seed}.py": sort(Random(seed)).text() for seed in range(100)}


SOURCES = {
    "checks": lambda: samples("checks/*/*.py"),
    "corpus": lambda: samples("corpus/static/*/[bf]*.py"),
    "cases": lambda: {f"case{number}.py": case.values[0] for number, case in enumerate(cases())},
    "arrays": lambda: generated(ArrayProgram),
    "keys": lambda: generated(KeyProgram),
}


def findings_of(paths):
    checker = Checker(Options(select=["ALL"]))
    return {path: checker.check(path).findings for path in paths}


@pytest.mark.parametrize("source", SOURCES)
def test_findings_are_the_same_without_summaries_and_in_reverse(source, write, monkeypatch):
    paths = [
        write(str(name).removeprefix(f"{ROOT}/"), text.encode()) for name, text in SOURCES[source]().items()
    ]
    replay, hits = summaries._replay, []

    def counted(*args):
        hits.append(replay(*args))
        return hits[-1]

    monkeypatch.setattr(summaries, "_replay", counted)
    expected = findings_of(paths)
    assert any(hits)
    assert any(expected.values())
    monkeypatch.setattr(summaries, "_replay", lambda *args: None)
    assert findings_of(reversed(paths)) == expected


def assert_order_does_not_matter(paths):
    alone = {path: findings_of([path])[path] for path in paths}
    for order in itertools.permutations(paths):
        assert findings_of(order) == alone, [path.name for path in order]
    return {path.name: [finding.code for finding in found] for path, found in alone.items()}


def test_the_order_of_files_does_not_matter_at_the_step_budget(write, monkeypatch):
    padding = "    y = x\n" * 20
    results = {"f": "h(y)", "g": "h(y)", "h": "y"}
    write("lib.py", "".join(f"def {name}(x):\n{padding}    return {y}\n" for name, y in results.items()))
    step = "import jax, lib\n@jax.jit\ndef step(x):\n    return int({})\n"
    paths = [
        write("a.py", step.format("lib.f(x)")),
        write("b.py", step.format("lib.g(x) + lib.f(x)")),
        write("c.py", step.format("lib.h(x) + lib.h(x)")),
    ]
    outcomes = set()
    for steps in range(18, 74, 2):
        monkeypatch.setattr(entries, "STEPS", steps)
        monkeypatch.setattr(core, "STEPS", steps)
        outcomes.update(assert_order_does_not_matter(paths)["b.py"])
    assert outcomes == {"JAX003", "JAX302"}


def test_a_module_is_loaded_as_if_its_importer_had_written_nothing(write):
    write("settings.py", "SIZE = 9\n")
    write("table.py", "import jax.numpy as jnp, settings\nROW = jnp.zeros(settings.SIZE)\n")
    paths = [
        write("small.py", "import settings, table\nsettings.SIZE = 2\nprint(table.ROW)\n"),
        write("inside.py", "import table\nprint(table.ROW[5])\n"),
        write("outside.py", "import table\nprint(table.ROW[12])\n"),
    ]
    assert assert_order_does_not_matter(paths) == {"small.py": [], "inside.py": [], "outside.py": ["JAX603"]}
