"""The array operations that a safe fix may reason about. What is not listed here is unknown."""

from __future__ import annotations

import ast

from jaxlint.fixes.imports import imported_name
from jaxlint.fixes.syntax import Syntax


def members(module: str, names: str) -> frozenset[str]:
    return frozenset(f"{module}.{name}" for name in names.split())


# These give a new array of floats, unless a dtype is asked for. The number is where the dtype can stand.
FLOAT_MAKERS = {
    **dict.fromkeys(members("jax.numpy", "zeros ones empty identity"), 1),
    **dict.fromkeys(members("jax.random", "normal uniform"), 2),
    "jax.numpy.eye": 3,
    "jax.numpy.linspace": 3,
}
# These give a new array with the dtype of their one argument.
COPYING_MAKERS = members("jax.numpy", "array arange zeros_like ones_like empty_like")
MAKERS = COPYING_MAKERS | {*FLOAT_MAKERS, "jax.numpy.full", "jax.numpy.full_like", "jax.random.randint"}
# These give a new array of floats, whatever they are given.
FLOAT_FUNCTIONS = members(
    "jax.numpy", "sqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh linalg.norm"
) | members("jax.nn", "softmax log_softmax sigmoid softplus gelu")
# These give a new array that is computed from their arguments, and so is traced if one of those is.
COMPUTING_FUNCTIONS = (
    FLOAT_FUNCTIONS
    | members("jax.numpy", "array copy abs square sign floor ceil maximum minimum clip where power")
    | members("jax.numpy", "sum prod mean std var max min argmax argmin cumsum sort argsort")
    | members("jax.numpy", "dot matmul outer stack concatenate")
    | members("jax.nn", "relu")
)
# In NumPy, whose updates the faulty code expects, these share their memory with their first argument.
VIEW_FUNCTIONS = members("jax.numpy", "asarray reshape ravel squeeze transpose swapaxes expand_dims")

COMPUTING_METHODS = frozenset({"sum", "prod", "mean", "std", "var", "max", "min", "cumsum", "dot", "astype"})
COPYING_METHODS = frozenset({"copy", "flatten"})
VIEW_METHODS = frozenset({"reshape", "ravel", "squeeze", "transpose", "swapaxes"})
VIEW_ATTRIBUTES = frozenset({"T", "mT"})
AT_METHODS = frozenset(
    {"set", "add", "subtract", "multiply", "mul", "divide", "power", "min", "max", "apply"}
)

_FUNCTIONS = MAKERS | COMPUTING_FUNCTIONS | VIEW_FUNCTIONS
_METHODS = COMPUTING_METHODS | COPYING_METHODS | VIEW_METHODS


def function_of(syntax: Syntax, node: ast.AST | None) -> str | None:
    """The listed function that `node` calls. It returns one JAX array."""
    name = imported_name(syntax, node.func) if isinstance(node, ast.Call) else None
    return name if name in _FUNCTIONS else None


def method_of(syntax: Syntax, node: ast.AST | None) -> tuple[ast.expr, str] | None:
    """The receiver and the listed method that `node` calls; "at" for `x.at[i].set(v)` and its like."""
    match node:
        case ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at")), name)) if name in AT_METHODS:
            return array, "at"
        case ast.Call(ast.Attribute(array, name)) if name in _METHODS and not imported_name(syntax, array):
            return array, name
    return None


def number(node: ast.expr) -> int | float | None:
    """The value of a literal such as `-1` or `0.5`."""
    match node:
        case ast.Constant(int(value) | float(value)):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return -value
    return None
