"""Imports run one way: from each folder only to itself and to those before it."""

import ast
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "jaxlint"
# Folders, and the few modules that stand at the package's top.
LAYERS = [
    "version findings sizes",
    "source",
    "analysis.avals",
    "analysis.values",
    "analysis.machine",
    "analysis.detect",
    "analysis.libraries",
    "analysis.interpreter",
    "analysis",
    "runtime",
    "rules",
    "project",
    "api",
    "report",
    "fixes",
    "verify",
    "frontends",
    "pylint __init__ __main__",
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}
# Where each third-party package may be imported.
HOMES = {
    "jax": ("runtime", "verify", "frontends.cli.verify", "frontends.pytest"),
    "numpy": ("runtime", "verify"),
    "rich": ("report", "verify", "frontends"),
    **dict.fromkeys(["pygls", "lsprotocol", "flake8", "pylint", "astroid", "pytest"], ("frontends",)),
}


def is_within(module, name):
    return f"{module}.".startswith(f"{name}.")


def rank(module):
    return RANKS[max((name for name in RANKS if is_within(module, name)), key=len)]


def imports(node):
    """The dotted names that are imported, even lazily or only for the type checker."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    else:
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.fixture(scope="module")
def edges():
    return [
        (".".join(path.relative_to(PACKAGE).with_suffix("").parts), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in imports(ast.parse(path.read_bytes()))
    ]


def test_no_module_imports_from_a_later_layer(edges):
    own = [(module, name.removeprefix("jaxlint.")) for module, name in edges if is_within(name, "jaxlint")]
    assert len(own) > 100
    assert [(module, name) for module, name in own if rank(name) > rank(module)] == []


def test_rules_see_events_and_not_the_interpreter(edges):
    interpreter = ("jaxlint.analysis.interpreter", "jaxlint.analysis.libraries", "jaxlint.analysis.detect")
    assert [edge for edge in edges if is_within(edge[0], "rules") and edge[1].startswith(interpreter)] == []


def test_third_party_packages_stay_in_their_places(edges):
    packages = {(module, name.partition(".")[0]) for module, name in edges}
    foreign = [edge for edge in packages if edge[1] not in {*sys.stdlib_module_names, "jaxlint"}]
    assert [
        edge for edge in foreign if not any(is_within(edge[0], home) for home in HOMES.get(edge[1], ()))
    ] == []
