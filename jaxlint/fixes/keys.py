"""JAX201, JAX202 and JAX203: split a key before each use but the last, so that every use gets a fresh one."""

from __future__ import annotations

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from jaxlint.findings import Finding
from jaxlint.fixes.edits import Edit, Fix, Position
from jaxlint.fixes.imports import spell
from jaxlint.fixes.key_evidence import KeyEvidence
from jaxlint.fixes.syntax import Comprehension, Definition, Syntax, names_read


def fix_reused_keys(syntax: Syntax, findings: Sequence[Finding]) -> dict[Finding, Fix]:
    """Findings that go back to the same first use share one fix, which is never safe: the draws change."""
    keys = KeyEvidence(syntax)
    repeats: dict[ast.Name, dict[Finding, ast.Name]] = defaultdict(dict)
    for finding in findings:
        if uses := _uses(syntax, keys, finding):
            first, again = uses
            repeats[first][finding] = again
    fixes: dict[Finding, Fix] = {}
    for first, later in repeats.items():
        if keys.can_be_split(first) and (fix := _split(syntax, first, list(later.values()))):
            fixes |= dict.fromkeys(later, fix)
    return fixes


def _uses(syntax: Syntax, keys: KeyEvidence, finding: Finding) -> tuple[ast.Name, ast.Name] | None:
    """The argument through which the key is first consumed, and the read of the key that is reported."""
    site = syntax.spanned(finding)
    if site is None:
        return None
    passed = _passed(syntax, site)
    candidates = {read.id: read for read in reversed(passed or names_read(site)) if keys.is_key(read)}
    for place in (place for place in finding.related if place.path == syntax.source.path):
        for call in syntax.starting_at(Position(place.line, place.column)):
            shared = [use for use in _passed(syntax, call) if use.id in candidates and call is not site]
            # If two keys go to both calls, the finding does not tell which of them is meant.
            if len({use.id for use in shared}) == 1 and _can_split_before(syntax, shared[0]):
                again = candidates[shared[0].id]
                return (shared[0], again) if syntax.scope(shared[0]) is syntax.scope(again) else None
    if len(candidates) != 1 or not passed:
        return None
    (use,) = candidates.values()
    is_passed_twice = sum(other.id == use.id for other in passed) > 1
    is_repeated = is_passed_twice or (finding.code == "JAX203" and _meets_itself_in_loop(syntax, use))
    return (use, use) if is_repeated and _can_split_before(syntax, use) else None


def _passed(syntax: Syntax, node: ast.expr) -> list[ast.Name]:
    """The variables that a call is given, alone or in a literal such as `rngs={"dropout": key}`."""
    if not isinstance(node, ast.Call):
        return []
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    for argument in arguments:
        if isinstance(argument, ast.Dict | ast.Tuple | ast.List):
            arguments += argument.values if isinstance(argument, ast.Dict) else argument.elts
    return [use for use in names_read(node) if use in arguments and syntax.is_in_place(use)]


def _meets_itself_in_loop(syntax: Syntax, use: ast.Name) -> bool:
    """Whether a loop repeats `use`, and would not overwrite the key that a split leaves for the next pass."""
    loop = syntax.outermost_loop(use)
    if loop is None:
        return False
    rebinding = (syntax.statement(b) for b in syntax.own_bindings(use.id, use) if loop in syntax.ancestors(b))
    return all(
        statement is not loop and any(read.id == use.id for read in names_read(statement))
        for statement in rebinding
    )


def _can_split_before(syntax: Syntax, use: ast.Name) -> bool:
    """Whether a line put before the statement would run once for each time that `use` does."""
    statement = syntax.statement(use)
    rebound = (node for node in syntax.own_bindings(use.id, use) if isinstance(node, ast.Name))
    return not (
        syntax.indent(statement) is None
        or isinstance(syntax.scope(use), Comprehension | ast.Lambda)
        or isinstance(statement, ast.While | Definition)
        or re.match(r"elif\b", syntax.rest_of_line(syntax.start(statement)))
        or any(node.lineno >= statement.lineno and syntax.statement(node) is statement for node in rebound)
    )


def _split(syntax: Syntax, first: ast.Name, later: list[ast.Name]) -> Fix | None:
    split = spell(syntax, "jax.random.split", first)
    if split is None:
        return None
    key, edits = first.id, []
    ordered = sorted((use for use in set(later) if syntax.start(use) > syntax.start(first)), key=syntax.start)
    chain = [first, *(use for use, after in itertools.pairwise(ordered) if _leads_to(syntax, use, after))]
    for statement, uses in itertools.groupby(chain, key=syntax.statement):
        lines = ""
        for use, subkey in zip(uses, _unused_names(syntax, first), strict=False):
            lines += f"{syntax.indent(statement)}{key}, {subkey} = {split.text}({key})\n"
            edits.append(Edit(syntax.start(use), syntax.end(use), subkey))
        edits.append(Edit.insert(Position(statement.lineno, 1), lines))
    where = "its first use" if len(chain) == 1 else "each use but the last"
    return Fix(f"Split `{key}` before {where}", False, tuple(edits), split.new_import)


def _leads_to(syntax: Syntax, use: ast.Name, after: ast.Name) -> bool:
    """Whether `use` needs a split of its own, and can have one. The arms of an `if` can share a key."""
    statement = syntax.statement(use)
    parent = syntax.parent(statement)
    beside = next((outer for outer in syntax.ancestors(after) if syntax.parent(outer) is parent), None)
    return syntax.is_in_place(use) and beside in syntax.block(statement) and _can_split_before(syntax, use)


def _unused_names(syntax: Syntax, place: ast.AST) -> Iterator[str]:
    names = itertools.chain(["subkey"], (f"subkey{number}" for number in itertools.count(2)))
    return (name for name in names if not syntax.bindings(name, place) and not syntax.reads(name, place))
