"""What a file's expressions stand for, where its imports alone settle that."""

from __future__ import annotations

import ast
from collections.abc import Iterator

_Scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef
_BIND_NOTHING = frozenset((ast.Attribute, ast.Call, ast.keyword, ast.BinOp, ast.Tuple, ast.Assign, ast.Expr))


class Names:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.parents: dict[ast.AST, ast.AST] = {}
        self._scopes: dict[ast.AST, ast.AST] = {}
        self._bindings: dict[tuple[ast.AST, str], list[ast.AST]] = {}
        pending: list[tuple[ast.AST, ast.AST]] = [(tree, tree)]
        while pending:
            node, scope = pending.pop()
            self._scopes[node] = scope
            if type(node) is ast.Constant or (type(node) is ast.Name and type(node.ctx) is ast.Load):
                # The commonest nodes bind nothing and hold nothing.
                continue
            for name in () if type(node) in _BIND_NOTHING else _bound(node):
                # `global` and `nonlocal` may rebind the name in any scope around.
                is_far = isinstance(node, ast.Global | ast.Nonlocal)
                for holder in (scope, *(self.ancestors(node) if is_far else ())):
                    self._bindings.setdefault((holder, name), []).append(node)
            inner = node if isinstance(node, _Scope) else scope
            for child in (node.value,) if type(node) is ast.Attribute else ast.iter_child_nodes(node):
                self.parents[child] = node
                pending.append((child, inner))

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def bindings(self, name: ast.Name) -> list[ast.AST]:
        first = scope = self._scopes[name]
        while scope is not self.tree:
            if (scope, name.id) in self._bindings and (scope is first or not isinstance(scope, ast.ClassDef)):
                break
            scope = self._scopes[scope]
        return self._bindings.get((scope, name.id), [])

    def dotted(self, node: ast.expr) -> str | None:
        """`jax.numpy.clip` for `jnp.clip`."""
        attributes = ""
        while isinstance(node, ast.Attribute):
            attributes, node = f".{node.attr}{attributes}", node.value
        meanings = set(map(self._imported, self.bindings(node))) if isinstance(node, ast.Name) else set()
        root = meanings.pop() if len(meanings) == 1 else None
        return root and root + attributes

    def class_of(self, node: ast.expr) -> str | None:
        """The dotted name that was called to make a value, here or in its variable's only assignment."""
        if isinstance(node, ast.Name) and len(bindings := self.bindings(node)) == 1:
            match self.parents[bindings[0]]:
                case ast.Assign([target], value) if target is bindings[0]:
                    node = value
        return self.dotted(node.func) if isinstance(node, ast.Call) else None

    def _imported(self, binding: ast.AST) -> str | None:
        if not isinstance(binding, ast.alias):
            return None
        statement = self.parents[binding]
        if isinstance(statement, ast.ImportFrom):
            return None if statement.level else f"{statement.module}.{binding.name}"
        return binding.name if binding.asname else binding.name.partition(".")[0]


def _bound(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, ast.arg):
        return [node.arg]
    if isinstance(node, ast.Global | ast.Nonlocal):
        return node.names
    # Definitions, exception handlers and patterns.
    name = getattr(node, "name", None)
    return [name] if isinstance(name, str) else []
