"""A marimo app as the program that marimo runs: its cells' bodies, each after the cells that it reads."""

from __future__ import annotations

import ast
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from jaxlint.source.text import SourceFile, UnreadableSourceError

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# The engine takes equal texts for one module, and an importer of the file does not get this program.
_DISTINCTION = "\n# As marimo runs it.\n"


class MarimoApp(SourceFile):
    """Only the tree is rearranged, so each node keeps its place in the file."""

    def __init__(self, file: SourceFile, apps: frozenset[str]) -> None:
        self._apps = apps
        bodies = (_cell_body(node) for node in file.tree.body if _role(node, apps) == "cell")
        shown = frozenset(body[-1].lineno for body in bodies if body and isinstance(body[-1], ast.Expr))
        super().__init__(file.path, file.text + _DISTINCTION, shown)
        # marimo saves a cell that it cannot parse as a string.
        self.errors = [
            UnreadableSourceError("marimo could not parse this cell", node.lineno)
            for node in file.tree.body
            if isinstance(node, ast.Expr) and _member(node.value, apps) == "_unparsable_cell"
        ]

    @cached_property
    def tree(self) -> ast.Module:
        tree = SourceFile(self.path, self.text).tree
        before: list[ast.stmt] = []
        after: list[ast.stmt] = []
        set_up: list[_Cell] = []
        cells: list[_Cell] = []
        for node in tree.body:
            role = _role(node, self._apps)
            if role is None:
                (after if cells else before).append(node)
            elif isinstance(node, ast.With):
                set_up.append(_Cell.of(node.body))
            elif role == "cell":
                cells.append(_Cell.of(_cell_body(node)))
            elif isinstance(node, _DEFINITIONS):
                node.decorator_list = [d for d in node.decorator_list if _member(d, self._apps) != role]
                cells.append(_Cell.of([node]))
        _separate_private_names([*set_up, *cells])
        program = (node for cell in (*set_up, *_in_running_order(cells)) for node in cell.body)
        tree.body = [*before, *program, *after]
        return tree


def marimo_app(file: SourceFile) -> MarimoApp | None:
    """None unless the file's top level makes a `marimo.App`. Raises `UnreadableSourceError`."""
    if "marimo" not in file.text:  # No import can name it, so the file need not be parsed.
        return None
    constructors: set[str] = set()
    apps: set[str] = set()
    for node in file.tree.body:
        if isinstance(node, ast.Import):
            constructors |= {f"{a.asname or a.name}.App" for a in node.names if a.name == "marimo"}
        elif isinstance(node, ast.ImportFrom) and node.module == "marimo" and not node.level:
            constructors |= {a.asname or "App" for a in node.names if a.name in ("App", "*")}
        elif isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Call):
            if _dotted(node.value.func) in constructors:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                apps |= {target.id for target in targets if isinstance(target, ast.Name)}
    return MarimoApp(file, frozenset(apps)) if apps else None


def _dotted(node: ast.expr) -> str:
    """`a` or `a.b`; empty for anything else."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _member(node: ast.expr, apps: frozenset[str]) -> str | None:
    """The `cell` of `app.cell` or `app.cell(...)`."""
    owner, _, member = _dotted(node.func if isinstance(node, ast.Call) else node).partition(".")
    return member if owner in apps else None


def _role(node: ast.stmt, apps: frozenset[str]) -> str | None:
    """The member of an app that makes a cell of a top-level statement."""
    if isinstance(node, ast.With):
        return "setup" if _member(node.items[0].context_expr, apps) == "setup" else None
    members = (_member(decorator, apps) for decorator in getattr(node, "decorator_list", ()))
    return next((member for member in members if member in ("cell", "function", "class_definition")), None)


def _cell_body(function: ast.stmt) -> list[ast.stmt]:
    """marimo ignores a cell's parameters and its `return`, and finds both from the code."""
    body: list[ast.stmt] = getattr(function, "body", [])
    body = body[:-1] if isinstance(body[-1], ast.Return) else body
    # An early `return` would end the whole program, so such a cell stays a function.
    return [function] if any(isinstance(node, ast.Return) for node in _in_scope(body)) else body


class _Cell(NamedTuple):
    body: list[ast.stmt]
    defines: set[str]
    reads: set[str]

    @classmethod
    def of(cls, body: list[ast.stmt]) -> _Cell:
        defines = _bound_names(body)
        return cls(body, defines, _free_names(body, defines))


def _in_scope(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes at and under `roots`, without those inside an inner scope."""
    pending = list(roots)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


def _bound_names(roots: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in _in_scope(roots):
        if isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "arg", None), str):
            if not isinstance(node, ast.keyword):
                names.add(name)
    return names


def _free_names(body: list[ast.stmt], defined: set[str]) -> set[str]:
    free = set()
    pending: list[tuple[Iterable[ast.AST], set[str]]] = [(body, defined)]
    while pending:
        roots, bound = pending.pop()
        for node in _in_scope(roots):
            if isinstance(node, ast.Name) and node.id not in bound:
                free.add(node.id)
            elif isinstance(node, _SCOPES):
                inner = list(ast.iter_child_nodes(node))
                pending.append((inner, bound | _bound_names(inner)))
                # Defaults are read outside the function, as in `lambda key=key: ...`.
                pending.append((getattr(getattr(node, "args", None), "defaults", []), bound))
    return free


def _is_private(name: str) -> bool:
    return name == "__" or (name.startswith("_") and not name.startswith("__"))


def _in_running_order(cells: list[_Cell]) -> Iterator[_Cell]:
    """Of the cells whose inputs are ready, the highest in the file runs next. So does one in a cycle."""
    definer = {name: i for i, cell in enumerate(cells) for name in cell.defines if not _is_private(name)}
    waiting = {i: {definer[name] for name in cell.reads if name in definer} for i, cell in enumerate(cells)}
    readers = defaultdict(list)
    for index, inputs in waiting.items():
        for needed in inputs:
            readers[needed].append(index)
    ready = [index for index, inputs in waiting.items() if not inputs]
    while waiting:
        index = heapq.heappop(ready) if ready else next(iter(waiting))
        del waiting[index]
        yield cells[index]
        for reader in readers[index]:
            if reader in waiting:
                waiting[reader].remove(index)
                if not waiting[reader]:
                    heapq.heappush(ready, reader)


class _PrivateName(str):
    """A name that reads as written in messages, but is another variable than its namesakes in other cells."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other


def _separate_private_names(cells: list[_Cell]) -> None:
    mentions = Counter(name for cell in cells for name in cell.defines | cell.reads if _is_private(name))
    for cell in cells:
        own = {name: _PrivateName(name) for name in cell.defines if mentions[name] > 1}
        nodes = [node for root in cell.body for node in ast.walk(root)] if own else []
        methods = {member for node in nodes if isinstance(node, ast.ClassDef) for member in node.body}
        for node in nodes:
            if isinstance(node, ast.alias):
                node.asname = own.get(node.asname or node.name, node.asname)
            elif node not in methods:
                for field in ("id", "arg", "name"):
                    if (name := getattr(node, field, None)) in own:
                        setattr(node, field, own[name])
