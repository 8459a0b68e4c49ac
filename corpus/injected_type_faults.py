"""Faults of structure and shape that can be injected, at sites that are found from syntax alone.

An edit of a contract makes every call that worked fail. A swap of axes is harmless where the sizes are equal,
which syntax cannot show, so the share of swaps that is found is a lower bound.
"""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from injected_faults import Edit
from traced_code import Package, Scope

_MAPS = ("jax.vmap", "jax.pmap", "equinox.filter_vmap", "flax.nnx.vmap")
_GRADIENTS = [
    f"{prefix}{name}"
    for prefix in ("jax.", "equinox.filter_", "flax.nnx.")
    for name in ("grad", "value_and_grad")
]
# The position and the keyword of each loop's body, and of its initial carry.
_LOOPS = {
    "jax.lax.scan": ((0, "f"), (1, "init")),
    "jax.lax.while_loop": ((1, "body_fun"), (2, "init_val")),
    "jax.lax.fori_loop": ((2, "body_fun"), (3, "init_val")),
}
_SHAPE_POSITIONS = {
    **{f"jax.numpy.{name}": 0 for name in ("zeros", "ones", "empty", "full")},
    **dict.fromkeys(("jax.numpy.reshape", "jax.random.normal", "jax.random.uniform"), 1),
}


def _nodes(scope: Scope) -> Iterator[ast.AST]:
    """A scope's nodes, with those of its lambdas and of the decorators of its functions."""
    for node in scope.nodes:
        if isinstance(node, ast.Lambda):
            yield from ast.walk(node.body)
        for decorator in getattr(node, "decorator_list", ()):
            yield from ast.walk(decorator)
        yield node


def _calls(scope: Scope) -> Iterator[tuple[str, ast.Call]]:
    return ((scope.module.dotted(n.func), n) for n in _nodes(scope) if isinstance(n, ast.Call))


def _transform(name: str, call: ast.Call, scope: Scope) -> str:
    return scope.module.dotted(call.args[0]) if name == "functools.partial" and call.args else name


def _argument(call: ast.Call, position: int | None, keyword: str) -> ast.expr | None:
    if position is not None and position < len(call.args):
        is_shifted = any(isinstance(argument, ast.Starred) for argument in call.args[:position])
        return None if is_shifted else call.args[position]
    return next((each.value for each in call.keywords if each.arg == keyword), None)


def _items(node: ast.AST | None) -> list[ast.expr]:
    """The items of a literal sequence whose length is known, and at least two."""
    items = node.elts if isinstance(node, ast.Tuple | ast.List) else []
    return [] if len(items) < 2 or any(isinstance(item, ast.Starred) for item in items) else items


def _shortened(node: ast.expr | None) -> Iterator[Edit]:
    items = _items(node)
    for position in range(len(items)):
        yield Edit(node, ast.unparse(type(node)(items[:position] + items[position + 1 :])))


def _written(node: ast.expr | None, scope: Scope | None) -> ast.expr | None:
    """For a name that certainly has the value of its one assignment, that value."""
    if scope is None or not isinstance(node, ast.Name):
        return node
    values = scope.bindings.get(node.id, [])
    if len(values) != 1 or values[0] is None or values[0].lineno > node.lineno:
        return None
    always = any(isinstance(line, ast.Assign) and line.value is values[0] for line in scope.node.body)
    return values[0] if always or node.id not in scope.parameters else None


class _Loop(NamedTuple):
    start: ast.expr | None
    # The carry that the body returns, and the targets into which it unpacks the carry that it gets.
    returned: ast.expr | None
    unpacked: list[ast.expr]


def _loops(scope: Scope, package: Package) -> Iterator[_Loop]:
    for name, call in _calls(scope):
        if name not in _LOOPS:
            continue
        function, start = (_argument(call, *place) for place in _LOOPS[name])
        carried = int(name.endswith("fori_loop"))
        if isinstance(function, ast.Call) and scope.module.dotted(function.func) == "functools.partial":
            function, carried = function.args[0], carried + len(function.args) - 1
        body, unpacked = None, []
        if isinstance(function, ast.Lambda):
            result = function.body
        else:
            body = function and package.resolve(function, scope)
            if not body or body.module is not scope.module:
                continue
            returns = [node.value for node in body.nodes if isinstance(node, ast.Return)]
            if len(returns) != 1 or not all(map(scope.module.is_jit, body.node.decorator_list)):
                continue
            result = _written(returns[0], body)
            carry = [parameter for parameter in body.parameters if parameter != "self"][carried : carried + 1]
            lines = (line for line in body.node.body if isinstance(line, ast.Assign))
            unpacked = [line.targets[0] for line in lines if [ast.unparse(line.value)] == carry]
        if name.endswith("scan"):
            result = _written(result.elts[0], body) if len(_items(result)) == 2 else None
        yield _Loop(_written(start, scope), result, unpacked)


def drop_in_axis(scope: Scope, package: Package) -> Iterator[Edit]:
    """`in_axes=(0, None, 0)` loses an entry. `pmap` does not count the entries if an argument is static."""
    for name, call in _calls(scope):
        has_static = _argument(call, None, "static_broadcasted_argnums")
        if _transform(name, call, scope) in _MAPS and not has_static:
            yield from _shortened(_argument(call, 1 if name == "jax.vmap" else None, "in_axes"))


def drop_initial_carry(scope: Scope, package: Package) -> Iterator[Edit]:
    """A loop's initial carry loses an element, where the body unpacks or returns just that many."""
    for loop in _loops(scope, package):
        if len(_items(loop.start)) in (len(_items(other)) for other in (loop.returned, *loop.unpacked)):
            yield from _shortened(loop.start)


def drop_returned_carry(scope: Scope, package: Package) -> Iterator[Edit]:
    """The carry in the only `return` of a loop's body loses an element."""
    for loop in _loops(scope, package):
        yield from _shortened(loop.returned)


def drop_has_aux(scope: Scope, package: Package) -> Iterator[Edit]:
    """A gradient loses `has_aux=True`."""
    for name, call in _calls(scope):
        kept = [keyword for keyword in call.keywords if ast.unparse(keyword) != "has_aux=True"]
        if kept != call.keywords and _transform(name, call, scope) in _GRADIENTS:
            yield Edit(call, ast.unparse(ast.Call(call.func, call.args, kept)))


def swap_operands(scope: Scope, package: Package) -> Iterator[Edit]:
    """`a @ b` becomes `b @ a`, and likewise `jnp.matmul` and `jnp.dot`, in a file that imports JAX."""
    if not any(name.partition(".")[0] == "jax" for name in scope.module.imports.values()):
        return
    for node in _nodes(scope):
        match node:
            case ast.BinOp(left, ast.MatMult(), right):
                swapped = f"({ast.unparse(ast.BinOp(right, node.op, left))})"
            case ast.Call(function, [left, right]) if scope.module.dotted(function) in (
                "jax.numpy.matmul",
                "jax.numpy.dot",
            ):
                swapped = ast.unparse(ast.Call(function, [right, left], node.keywords))
            case _:
                continue
        if ast.unparse(left) != ast.unparse(right):
            yield Edit(node, swapped)


def swap_sizes(scope: Scope, package: Package) -> Iterator[Edit]:
    """The last two sizes of a literal shape, as in `jnp.zeros((n, 3))`, change places."""
    for name, call in _calls(scope):
        shape = _argument(call, _SHAPE_POSITIONS[name], "shape") if name in _SHAPE_POSITIONS else None
        sizes = _items(shape)
        if sizes and ast.unparse(sizes[-2]) != ast.unparse(sizes[-1]):
            yield Edit(shape, ast.unparse(ast.Tuple([*sizes[:-2], sizes[-1], sizes[-2]])))


class TypeFault(NamedTuple):
    family: str
    edits: Callable[[Scope, Package], Iterator[Edit]]


FAULTS = {
    "drop-in-axis": TypeFault("contracts", drop_in_axis),
    "drop-initial-carry": TypeFault("contracts", drop_initial_carry),
    "drop-returned-carry": TypeFault("contracts", drop_returned_carry),
    "drop-has-aux": TypeFault("contracts", drop_has_aux),
    "swap-operands": TypeFault("shapes", swap_operands),
    "swap-sizes": TypeFault("shapes", swap_sizes),
}
