"""What in a file could let a program work although a line looks sure to raise."""

from __future__ import annotations

import ast
import re
from functools import cached_property

from jaxlint.fixes.imports import builtin_name, imported_name, is_within
from jaxlint.fixes.syntax import Function, Syntax
from jaxlint.source.notebook import Notebook

# Every error that a safe fix removes is a `TypeError`.
_CATCHING = ("TypeError", "Exception", "BaseException")
_REFLECTION = ("exec", "eval", "globals", "locals", "vars", "__builtins__")
# With these, the body of a jitted function can run on plain values.
_UNTRACING_FUNCTIONS = ("jax.disable_jit", "chex.fake_jit", "chex.fake_pmap_and_jit", "inspect.unwrap")
_UNTRACING_WORDS = ("jax_disable_jit", "JAX_DISABLE_JIT", "__wrapped__", "_fun", "jax.jit")
_LIBRARIES = ("jax", "numpy", "math")
# These magics bind names, run other files, or turn tracing off. IPython also takes them without the `%`.
_OPAQUE_MAGIC = re.compile(r"\s*%?(?:run|pylab|store|load|(?:env|set_env)\s+JAX_DISABLE_JIT)\b")


def hides_code(notebook: Notebook) -> bool:
    """Whether running the notebook does more than its Python source shows."""
    python = {line.strip() for line in notebook.source.lines}
    others = (line for cell in notebook.cells for line in cell if line.strip() not in python)
    return bool(notebook.errors) or any(map(_OPAQUE_MAGIC.match, others))


class Obstacles:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax

    def stand_at(self, node: ast.AST) -> bool:
        around = list(self._syntax.ancestors(node))
        return (
            self._stand_everywhere
            or any(inner in self._guarded for inner in (node, *around))
            or (self._guards_own_code and any(isinstance(outer, Function) for outer in around))
        )

    @cached_property
    def _stand_everywhere(self) -> bool:
        return any(
            self._changes_names(node) or self._stops_tracing(node) or self._expects_error(node)
            for node in self._syntax.nodes()
        )

    @cached_property
    def _guarded(self) -> set[ast.AST]:
        """The statements whose `TypeError` a `try` around them swallows."""
        tries = (node for node in self._syntax.nodes() if isinstance(node, ast.Try | ast.TryStar))
        return {statement for node in tries if self._swallows(node) for statement in node.body}

    @cached_property
    def _guards_own_code(self) -> bool:
        """Whether a guarded statement uses more than imports and builtins, and so may call any function."""
        for node in (node for statement in self._guarded for node in ast.walk(statement)):
            if isinstance(node, ast.Yield):  # A context manager runs its caller's block here.
                return True
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                if not imported_name(self._syntax, node) and not builtin_name(self._syntax, node):
                    return True
        return False

    def _swallows(self, node: ast.Try | ast.TryStar) -> bool:
        at_the_end = (inner for statement in node.finalbody for inner in ast.walk(statement))
        return any(isinstance(inner, ast.Return | ast.Break | ast.Continue) for inner in at_the_end) or any(
            handler.type is None or any(map(self._names_error, ast.walk(handler.type)))
            for handler in node.handlers
        )

    def _names_error(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Name | ast.Attribute):
            return False
        imported = imported_name(self._syntax, node)
        return builtin_name(self._syntax, node) in _CATCHING or is_within(imported, "jax.errors", "builtins")

    def _expects_error(self, node: ast.AST) -> bool:
        """As `pytest.raises(TypeError)` and `suppress(Exception)` do, and as any `__exit__` can."""
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            return node.name in ("__exit__", "__aexit__")
        if not self._names_error(node):
            return False
        user = next(n for n in self._syntax.ancestors(node) if not isinstance(n, ast.Tuple | ast.Attribute))
        makes_one = isinstance(user, ast.Call) and user.func is node
        return not makes_one and not isinstance(user, ast.ExceptHandler | ast.Raise | ast.ClassDef)

    def _changes_names(self, node: ast.AST) -> bool:
        """Whether `node` can give a name a meaning that no binding in the file shows."""
        match node:
            case ast.alias("*"):
                return True
            case ast.Attribute(ctx=ast.Store()):
                return is_within(imported_name(self._syntax, node), *_LIBRARIES)
            case ast.Call(ast.Attribute(_, "run_line_magic"), [ast.Constant(str(magic)), *_]):
                return _OPAQUE_MAGIC.match(magic) is not None  # An exported notebook spells its magics so.
            case ast.Call(_, [module, ast.Constant(str()), _, *_]):  # As in `setattr(jax, "jit", ...)`.
                return imported_name(self._syntax, module) in (*_LIBRARIES, "jax.numpy", "jax.lax")
            case ast.Name():
                return builtin_name(self._syntax, node) in _REFLECTION
        return False

    def _stops_tracing(self, node: ast.AST) -> bool:
        match node:
            case ast.Constant(word) | ast.keyword(word) | ast.Attribute(attr=word) if (
                isinstance(word, str) and word in _UNTRACING_WORDS
            ):
                return True
            case ast.Name() | ast.Attribute():
                return imported_name(self._syntax, node) in _UNTRACING_FUNCTIONS
        return False
