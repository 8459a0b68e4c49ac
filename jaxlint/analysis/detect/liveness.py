"""Whether anything reads the result of a call. When in doubt, something does."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from jaxlint.analysis.detect import conventions
from jaxlint.analysis.values.sites import Site, last_name
from jaxlint.analysis.values.syntax import SCOPES, names_in, once_for_each_node, path_to, targets_of

# The nodes from a module down to one of its expressions.
Lineage = list[ast.AST]
_MOST_COPIES = 6
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


def is_read(calls: Sequence[Site], item: int | None = None) -> bool:
    """Whether the result of the last call, or with `item` that element of it, is read.

    Each of `calls` leads to the next. So in `spare = split(key); return loss, spare`, the subkeys are read
    only if the caller reads the second element of what it gets.
    """
    if not calls:
        return True
    lineage = path_to(calls[-1].node, calls[-1].source.tree)
    return not lineage or _is_read(lineage, item, calls, _MOST_COPIES)


def _is_read(lineage: Lineage, item: int | None, calls: Sequence[Site], copies: int) -> bool:
    *above, parent, node = lineage
    if isinstance(parent, ast.Expr):
        return calls[-1].source.displays(parent)
    if _needs_only_shape(parent, node):
        return False
    if isinstance(parent, ast.Return | ast.Lambda):
        return is_read(calls[:-1], item)
    if isinstance(parent, ast.Tuple) and isinstance(above[-1], ast.Return | ast.Lambda):
        is_plain = not any(isinstance(element, ast.Starred) for element in parent.elts)
        return is_read(calls[:-1], parent.elts.index(node) if is_plain else None)  # type: ignore[arg-type]
    if isinstance(parent, ast.Subscript) and parent.value is node and item is not None:
        index = parent.slice
        if isinstance(index, ast.Constant) and type(index.value) is int:
            return index.value == item and _is_read(lineage[:-1], None, calls, copies)
    if not isinstance(parent, ast.Assign) or len(parent.targets) > 1 or not copies:
        return True
    for target, part in _receivers(parent.targets[0], item):
        reads = reads_after(target.id, lineage[:-1]) if isinstance(target, ast.Name) else None
        if reads is None or any(_is_read(read, part, calls, copies - 1) for read in reads):
            return True
    return False


def _needs_only_shape(parent: ast.AST, node: ast.AST) -> bool:
    """Whether `node` is the `x` of `x.shape`, or of `model.init(key, x)`."""
    if isinstance(parent, ast.Attribute):
        return parent.attr in ("shape", "dtype", "ndim")
    is_method = isinstance(parent, ast.Call) and isinstance(parent.func, ast.Attribute)
    return (
        is_method
        and node in getattr(parent, "args", [])[1:]
        and conventions.INITIALISES.matches(last_name(parent))
    )


def _receivers(target: ast.expr, item: int | None) -> list[tuple[ast.expr, int | None]]:
    """The targets that get a value's `item`, each with the element of it that this is."""
    if not isinstance(target, ast.Tuple | ast.List):
        return [(target, item)]
    elements = target.elts
    if item is not None:
        star = next((n for n, element in enumerate(elements) if isinstance(element, ast.Starred)), None)
        elements = elements[item : item + 1] if star is None or item < star else elements[star:]
    return [(element.value if isinstance(element, ast.Starred) else element, None) for element in elements]


def reads_after(name: str, statement: Lineage) -> list[Lineage] | None:
    """The reads that may see what `statement` gave to a variable; None if they are not all in sight."""
    level = max(index for index, node in enumerate(statement) if isinstance(node, SCOPES))
    scope = statement[level]
    if isinstance(scope, ast.ClassDef) or name in _shared_variables(scope):
        return None
    found: list[Lineage] = []
    for depth in range(len(statement) - 1, level, -1):
        node, parent = statement[depth], statement[depth - 1]
        if not isinstance(node, ast.stmt):
            continue
        block = next(
            (part for _, part in ast.iter_fields(parent) if isinstance(part, list) and node in part), []
        )
        if isinstance(parent, ast.Try | ast.TryStar):
            # A handler, the `else` and the `finally` may each come next.
            found += _reads_in(name, statement[:depth])
        if _collect(name, block[block.index(node) + 1 :], statement[:depth], found):
            return found
        if isinstance(parent, ast.While):
            found += _reads_in(name, [*statement[:depth], parent.test])
        if isinstance(parent, _LOOPS):
            _collect(name, parent.body, statement[:depth], found)
            _collect(name, parent.orelse, statement[:depth], found)
    # What a module's variable holds at the end is there for its importers. `_` is not.
    return None if isinstance(scope, ast.Module) and name != "_" else found


def _collect(name: str, block: list[ast.stmt], owner: Lineage, found: list[Lineage]) -> bool:
    """Add the reads in `block` up to where the value is lost. True if no path keeps it past the block."""
    may_jump = False
    for statement in block:
        may_jump = may_jump or _may_jump(statement)
        if name not in names_in(statement) and not isinstance(statement, ast.Return):
            continue
        found += _reads_in(name, [*owner, statement])
        is_replaced = isinstance(statement, ast.Assign) and any(
            isinstance(target, ast.Name) and target.id == name for target in targets_of(statement)
        )
        if (is_replaced or isinstance(statement, ast.Return)) and not may_jump:
            return True
    return False


def _reads_in(name: str, lineage: Lineage) -> Iterator[Lineage]:
    pending = [lineage]
    while pending:
        current = pending.pop()
        node = current[-1]
        if not isinstance(node, ast.Name):
            pending += ([*current, child] for child in ast.iter_child_nodes(node))
        elif node.id == name and (isinstance(node.ctx, ast.Load) or isinstance(current[-2], ast.AugAssign)):
            yield current


@once_for_each_node
def _may_jump(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(statement))


@once_for_each_node
def _shared_variables(scope: ast.AST) -> set[str]:
    """The variables of a scope that code which runs at another time may read."""
    shared: set[str] = set()
    for node in ast.walk(scope):
        if isinstance(node, ast.Global | ast.Nonlocal):
            shared.update(node.names)
        elif node is not scope and isinstance(node, SCOPES):
            shared |= free_names(node)
    return shared


def free_names(scope: ast.AST) -> frozenset[str]:
    own = set()
    for node in ast.walk(scope):
        if isinstance(node, ast.arg):
            own.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            own.add(node.id)
    in_defaults = names_in(scope.args) if hasattr(scope, "args") else frozenset()
    return names_in(scope) - own | in_defaults
