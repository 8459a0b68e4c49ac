"""A file's syntax tree, with what fixes ask of it: places, parents, scopes and the bindings of names."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from jaxlint.findings import Finding
from jaxlint.fixes.edits import Position
from jaxlint.source.text import SourceFile

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Loop = ast.For | ast.AsyncFor | ast.While
Located = ast.expr | ast.stmt | ast.alias | ast.keyword


class Syntax:
    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.tree = source.tree
        self._parents = {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}
        self._by_line: dict[int, list[ast.expr]] = defaultdict(list)
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self._reads: dict[tuple[ast.AST, str], list[ast.Name]] = defaultdict(list)
        imports = (node for node in self._parents if isinstance(node, ast.Import | ast.ImportFrom))
        self.imports = sorted(imports, key=self.start)
        for node in self._parents:
            if isinstance(node, ast.expr):
                self._by_line[node.lineno].append(node)
            if name := _bound_name(node):
                self._bindings[self._binding_scope(node), name].append(node)
        for node in self._parents:
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._declare(node)
        loads = (n for n in self._parents if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
        for read in sorted(loads, key=lambda node: (node.lineno, node.col_offset)):
            self._reads[self.owner(read.id, read), read.id].append(read)

    def _binding_scope(self, node: ast.AST) -> ast.AST:
        parent = self.parent(node)
        if isinstance(node, ast.arg):
            return next(outer for outer in self.ancestors(node) if isinstance(outer, Function))
        scope = self.scope(node)
        while isinstance(parent, ast.NamedExpr) and isinstance(scope, Comprehension):
            scope = self.scope(scope)
        return scope

    def _declare(self, declaration: ast.Global | ast.Nonlocal) -> None:
        """`global` and `nonlocal` count as a binding, both where they stand and in the scope they reach."""
        scope = self.scope(declaration)
        for name in declaration.names:
            reached = self.tree if isinstance(declaration, ast.Global) else self.owner(name, scope)
            for holder in {scope, reached}:
                self._bindings[holder, name].append(declaration)

    def nodes(self) -> Iterable[ast.AST]:
        return self._parents.keys()

    def start(self, node: Located) -> Position:
        return Position(node.lineno, self.source.column(node.lineno, node.col_offset))

    def end(self, node: Located) -> Position:
        line = node.end_lineno or node.lineno
        return Position(line, self.source.column(line, node.end_col_offset or 0))

    def text(self, node: Located) -> str:
        start, end = self.start(node), self.end(node)
        lines = self.source.lines[start.line - 1 : end.line]
        lines[-1] = lines[-1][: end.column - 1]
        return "\n".join(lines)[start.column - 1 :]

    def rest_of_line(self, position: Position) -> str:
        return self.source.lines[position.line - 1][position.column - 1 :]

    def indent(self, statement: ast.stmt) -> str | None:
        """What stands before `statement` on its line, if that is only its indentation."""
        line, column = self.start(statement)
        before = self.source.lines[line - 1][: column - 1]
        continues = line > 1 and self.source.lines[line - 2].endswith("\\")
        return None if before.strip() or continues else before

    def starting_at(self, position: Position) -> list[ast.expr]:
        """The expressions that start at a place, outermost first."""
        nodes = self._by_line.get(position.line, [])
        return [node for node in nodes if self.start(node) == position and self.is_in_place(node)]

    def spanned(self, finding: Finding) -> ast.expr | None:
        nodes = self.starting_at(Position(finding.line, finding.column))
        return next(
            (node for node in nodes if self.end(node) == (finding.end_line, finding.end_column)), None
        )

    def is_in_place(self, node: ast.expr) -> bool:
        """Python 3.11 misplaces the expressions of some f-strings; an edit there would corrupt the file."""
        if not any(isinstance(outer, ast.JoinedStr) for outer in self.ancestors(node)):
            return True
        try:
            return ast.dump(ast.parse(self.text(node), mode="eval").body) == ast.dump(node)
        except (SyntaxError, RecursionError):
            return False

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in self.ancestors(node) if isinstance(outer, ast.stmt))

    def scope(self, node: ast.AST) -> ast.AST:
        """The function, comprehension, class or module whose names `node` sees first."""
        inner, first_iterable_of = node, None
        for outer in self.ancestors(node):
            if isinstance(outer, ast.comprehension) and inner is outer.iter:
                first_iterable_of = outer
            elif isinstance(outer, Comprehension):
                if outer.generators[0] is not first_iterable_of:
                    return outer
            # Decorators, defaults, annotations and base classes are evaluated outside.
            elif isinstance(outer, ast.Lambda):
                if inner is outer.body:
                    return outer
            elif isinstance(outer, Definition) and isinstance(inner, ast.stmt):
                return outer
            inner = outer
        return self.tree

    def outermost_loop(self, node: ast.AST) -> Loop | None:
        scope = self.scope(node)
        loops = [outer for outer in self.ancestors(node) if isinstance(outer, Loop)]
        return next((loop for loop in reversed(loops) if self.scope(loop) is scope), None)

    def own_bindings(self, name: str, node: ast.AST) -> list[ast.AST]:
        """What binds `name` in the scope of `node`. If nothing does, assigning it there would hide it."""
        return self._bindings.get((self.scope(node), name), [])

    def owner(self, name: str, node: ast.AST) -> ast.AST:
        """The scope that holds the `name` that `node` sees; the module if nothing binds it."""
        first = scope = self.scope(node)
        while scope is not self.tree:
            if (scope, name) in self._bindings and (scope is first or not isinstance(scope, ast.ClassDef)):
                break
            scope = self.scope(scope)
        return scope

    def bindings(self, name: str, node: ast.AST) -> list[ast.AST]:
        """What binds the `name` that `node` sees."""
        return self._bindings.get((self.owner(name, node), name), [])

    def reads(self, name: str, node: ast.AST) -> list[ast.Name]:
        """Where the `name` that `node` sees is read, in the order of the text."""
        return self._reads.get((self.owner(name, node), name), [])

    def assigned(self, binding: ast.AST) -> ast.expr | None:
        """The value in `name = value`, if that is how `binding` binds its name."""
        match self.parent(binding):
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if target is binding:
                return value
        return None

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statements that `statement` is one of."""
        blocks = (getattr(self.parent(statement), field, []) for field in ("body", "orelse", "finalbody"))
        return next(block for block in blocks if statement in block)


def names_read(root: ast.AST) -> list[ast.Name]:
    """The names that are read under `root`, in the order of the text."""
    found = [node for node in ast.walk(root) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    return sorted(found, key=lambda node: (node.lineno, node.col_offset))


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return node.name
        case ast.MatchAs(name=captured) | ast.MatchStar(name=captured) | ast.MatchMapping(rest=captured):
            return captured
    return None
