"""Which functions of a file are handed to a transform, and which of their parameters it always traces."""

from __future__ import annotations

import ast
from typing import NamedTuple

from jaxlint.fixes.imports import imported_name
from jaxlint.fixes.syntax import Function, Syntax

# These trace all that is not declared static, and give a tracer for all that is computed from it.
# `grad` and `vmap` do not: `x > 0` is concrete under the first, and `zeros_like(x)` under the second.
_STAGING = ("jax.jit", "jax.checkpoint", "jax.remat", "jax.pmap")
# The positions of the functions whose every argument each loop traces.
_LOOPS = {"jax.lax.scan": (0,), "jax.lax.map": (0,), "jax.lax.while_loop": (0, 1), "jax.lax.fori_loop": (2,)}
_STATIC_OPTIONS = ("static_argnums", "static_argnames", "static_broadcasted_argnums")
# `in_axes` is not among these, since `pmap` can pass an unmapped argument on as it is.
_NEUTRAL_OPTIONS = (
    "donate_argnums",
    "donate_argnames",
    "in_shardings",
    "out_shardings",
    "axis_name",
    "policy",
)
_OTHER_TRANSFORMS = ("jax.vmap", "equinox.filter_jit", "flax.nnx.jit")


class _Use(NamedTuple):
    """A function is handed to `callee`, at `position` among its positional arguments."""

    callee: str | None
    position: int
    argument_count: int
    options: list[ast.keyword]


def is_in_transformed_function(syntax: Syntax, node: ast.AST) -> bool:
    """Whether this file hands a function around `node` to a transform that hides the values of arrays."""
    functions = (outer for outer in syntax.ancestors(node) if isinstance(outer, Function))
    return any(
        use is not None and use.callee in (*_STAGING, *_LOOPS, *_OTHER_TRANSFORMS)
        for function in functions
        for use in (*_decorations(syntax, function), *_handovers(syntax, function))
    )


def is_always_traced(syntax: Syntax, parameter: ast.arg) -> bool:
    """Whether a transform traces the parameter in every call, from this file or any other."""
    function = next(outer for outer in syntax.ancestors(parameter) if isinstance(outer, Function))
    positional = [*function.args.posonlyargs, *function.args.args]
    # A default is not traced.
    if parameter not in positional[: len(positional) - len(function.args.defaults)]:
        return False
    uses: list[_Use | None]
    if decorations := _decorations(syntax, function):
        uses = [decorations[-1]]
    elif isinstance(function, ast.Lambda) or isinstance(syntax.scope(function), Function):
        uses = _handovers(syntax, function)
    else:
        return False  # Another file can import the function, and call it as it is.
    position = positional.index(parameter)
    return bool(uses) and all(use is not None and _traces(use, parameter.arg, position) for use in uses)


def _decorations(syntax: Syntax, function: Function) -> list[_Use]:
    """Outermost first."""
    uses = []
    for decorator in getattr(function, "decorator_list", ()):
        match decorator:
            case ast.Call(maker, [callee], options) if imported_name(syntax, maker) == "functools.partial":
                uses.append(_Use(imported_name(syntax, callee), 0, 1, options))
            case ast.Call(callee, [], options):
                uses.append(_Use(imported_name(syntax, callee), 0, 1, options))
            case _:
                uses.append(_Use(imported_name(syntax, decorator), 0, 1, []))
    return uses


def _handovers(syntax: Syntax, function: Function) -> list[_Use | None]:
    """One for each mention of the function; None where it is not an argument of a call."""
    if isinstance(function, ast.Lambda):
        return [_handover(syntax, function)]
    uses = [_handover(syntax, read) for read in syntax.reads(function.name, function)]
    return uses if syntax.bindings(function.name, function) == [function] else [*uses, None]


def _handover(syntax: Syntax, mention: ast.expr) -> _Use | None:
    call = syntax.parent(mention)
    if not isinstance(call, ast.Call) or mention not in call.args:
        return None
    return _Use(imported_name(syntax, call.func), call.args.index(mention), len(call.args), call.keywords)


def _traces(use: _Use, name: str, position: int) -> bool:
    if use.callee in _LOOPS:
        return use.position in _LOOPS[use.callee]
    return (
        use.callee in _STAGING
        and use.argument_count == 1
        and all(_leaves_traced(option, name, position) for option in use.options)
    )


def _leaves_traced(option: ast.keyword, name: str, position: int) -> bool:
    if option.arg not in _STATIC_OPTIONS:
        return option.arg in _NEUTRAL_OPTIONS
    listed = option.value.elts if isinstance(option.value, ast.Tuple | ast.List) else [option.value]
    return all(isinstance(item, ast.Constant) and item.value not in (name, position) for item in listed)
