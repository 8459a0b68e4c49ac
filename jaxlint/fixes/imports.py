"""What a file's names stand for, and how to write a JAX function in it, with a new import if need be."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from jaxlint.fixes.edits import Edit, Position
from jaxlint.fixes.syntax import Definition, Syntax

Import = ast.Import | ast.ImportFrom


class Spelling(NamedTuple):
    text: str
    new_import: Edit | None = None
    # False if the new import could load JAX earlier than before, or hide a name.
    is_harmless: bool = True


def imported_name(syntax: Syntax, node: ast.expr) -> str | None:
    """`numpy.linalg.norm` for `np.linalg.norm`; None unless the file's imports settle it."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    root = _meaning(syntax, node.id, node) if isinstance(node, ast.Name) else None
    return root and ".".join([root, *attributes])


def builtin_name(syntax: Syntax, node: ast.expr) -> str | None:
    """`range` for the name `range`, unless the file binds it."""
    return node.id if isinstance(node, ast.Name) and not syntax.bindings(node.id, node) else None


def is_within(dotted: str | None, *packages: str) -> bool:
    """Whether a dotted name is one of `packages` or lies in one."""
    return any(f"{dotted}.".startswith(f"{package}.") for package in packages)


def spell(syntax: Syntax, function: str, place: ast.AST) -> Spelling | None:
    """How to write a function of `jax` at `place`. None if a name that it needs is taken."""
    known = {
        meaning: name
        for name in _imported_names(syntax, place)
        if (meaning := _meaning(syntax, name, place)) and is_within(function, meaning)
    }
    closest = max(known, key=len, default="")
    usual = None
    if is_within(function, "jax.numpy") and closest in ("", "jax") and _is_free(syntax, "jnp", place):
        usual = _with_import(syntax, function.replace("jax.numpy", "jnp"), "import jax.numpy as jnp", place)
    if usual and (usual.is_harmless or not closest):
        return usual
    if closest:
        return Spelling(known[closest] + function.removeprefix(closest))
    if _is_free(syntax, "jax", place):
        return _with_import(syntax, function, "import jax", place)
    if _meaning(syntax, "jax", place) == "jax":  # It is imported only under a condition.
        line = _import_in_scope(syntax, "import jax", place)
        return Spelling(function, line, is_harmless=False) if line else None
    return None


def spell_with_module(syntax: Syntax, name: str, module: str, place: ast.AST) -> Spelling | None:
    """How to write a name from a `module` that `import jax` does not load."""
    if not _is_free(syntax, "jax", place) and _meaning(syntax, "jax", place) != "jax":
        return None
    statements = (s for s in _earlier_imports(syntax, place) if isinstance(s, ast.Import))
    if any(alias.name == module and not alias.asname for s in statements for alias in s.names):
        return Spelling(name)
    edit = _import_beside_jax(syntax, f"import {module}", place)
    # Inside a function, the import would make `jax` a local name.
    return Spelling(name, edit) if edit and edit.text.lstrip("\n").startswith("import") else None


def _meaning(syntax: Syntax, name: str, place: ast.AST) -> str | None:
    meanings = {_target(syntax, binding) for binding in syntax.bindings(name, place)}
    return meanings.pop() if len(meanings) == 1 else None


def _target(syntax: Syntax, binding: ast.AST) -> str | None:
    if not isinstance(binding, ast.alias):
        return None
    statement = syntax.parent(binding)
    if isinstance(statement, ast.ImportFrom):
        return f"{'.' * statement.level}{statement.module or ''}.{binding.name}"
    return binding.name if binding.asname else binding.name.partition(".")[0]


def _is_free(syntax: Syntax, name: str, place: ast.AST) -> bool:
    return not syntax.bindings(name, place) and not syntax.reads(name, place)


def _imported_names(syntax: Syntax, place: ast.AST) -> Iterator[str]:
    """The names that imports have bound before `place`. One under `if TYPE_CHECKING` has not."""
    for statement in _earlier_imports(syntax, place):
        yield from (alias.asname or alias.name.partition(".")[0] for alias in statement.names)


def _enclosing_statements(syntax: Syntax, place: ast.AST) -> list[ast.stmt]:
    """Innermost first."""
    return [node for node in syntax.ancestors(place) if isinstance(node, ast.stmt)]


def _earlier_imports(syntax: Syntax, place: ast.AST) -> Iterator[Import]:
    """The imports that were tried before `place`, outermost first."""
    for inner in reversed(_enclosing_statements(syntax, place)):
        for statement in syntax.imports:
            parent = syntax.parent(statement)
            holder = parent if isinstance(parent, ast.Try) and statement in parent.body else statement
            if _precedes(syntax, statement, inner) or _precedes(syntax, holder, inner):
                yield statement


def _precedes(syntax: Syntax, first: ast.stmt, second: ast.stmt) -> bool:
    """Whether the two statements are in one block, in this order."""
    return (
        syntax.parent(first) is syntax.parent(second)
        and syntax.start(first) < syntax.start(second)
        and second in syntax.block(first)
    )


def _with_import(syntax: Syntax, text: str, line: str, place: ast.AST) -> Spelling | None:
    if beside := _import_beside_jax(syntax, line, place):
        return Spelling(text, beside)
    inside = _import_in_scope(syntax, line, place)
    return Spelling(text, inside, is_harmless=False) if inside else None


def _import_beside_jax(syntax: Syntax, line: str, place: ast.AST) -> Edit | None:
    """Next to an import that loads JAX anyway, so that code that sets its environment still runs first."""
    enclosing = _enclosing_statements(syntax, place)
    for statement in _earlier_imports(syntax, place):
        modules, indent = _modules(statement), syntax.indent(statement)
        if (
            indent is None
            or not any(is_within(module, "jax") for module in modules)
            or not any(_precedes(syntax, statement, inner) for inner in enclosing)
            or isinstance(syntax.scope(statement), ast.ClassDef)
        ):
            continue
        sorts_first = isinstance(statement, ast.ImportFrom) or modules[0] != "jax"
        if sorts_first and is_within(modules[0], "jax"):
            return Edit.insert(Position(statement.lineno, 1), f"{indent}{line}\n")
        end = syntax.end(statement)
        rest = syntax.rest_of_line(end)
        if rest.lstrip()[:1] in ("", "#"):
            # The edit is at the end of the line, because the next line may belong to another cell.
            return Edit.insert(end.right(len(rest)), f"\n{indent}{line}")
    return None


def _modules(statement: Import) -> list[str]:
    if isinstance(statement, ast.ImportFrom):
        return ["." * statement.level + (statement.module or "")]
    return [alias.name for alias in statement.names]


def _import_in_scope(syntax: Syntax, line: str, place: ast.AST) -> Edit | None:
    """In the function or module that needs it, after all its earlier imports: any of them may load JAX."""
    for inner in _enclosing_statements(syntax, place):
        block, parent = syntax.block(inner), syntax.parent(inner)
        holders = {
            holder
            for statement in syntax.imports
            if syntax.scope(statement) is syntax.scope(inner)
            for holder in (statement, *syntax.ancestors(statement))
        }
        earlier = block[: block.index(inner)]
        position = max((index + 1 for index, other in enumerate(earlier) if other in holders), default=0)
        if isinstance(parent, Definition | ast.Module):
            has_docstring = bool(earlier) and ast.get_docstring(parent) is not None
            return _import_before(syntax, block[max(position, has_docstring)], line)
        if position:
            return _import_before(syntax, block[position], line)
    return None


def _import_before(syntax: Syntax, statement: ast.stmt, line: str) -> Edit | None:
    indent = syntax.indent(statement)
    top = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    return None if indent is None else Edit.insert(Position(top, 1), f"{indent}{line}\n")
