"""The structure of a pytree, as far as it is certain, and the first place at which two trees differ."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from jaxlint.analysis import avals
from jaxlint.analysis.avals import Aval
from jaxlint.analysis.machine.containers import entries_of, items_of
from jaxlint.analysis.machine.heap import Heap, is_unset
from jaxlint.analysis.values import facts
from jaxlint.analysis.values.base import (
    UNKNOWN,
    Const,
    Data,
    Dict,
    List,
    Opaque,
    Tuple,
    Value,
    constant,
    is_none,
)
from jaxlint.analysis.values.classes import Instance

# A slot of a traced tree's cell: the number of names into which it has been unpacked.
UNPACKED = ("unpacked",)
_DEPTH = 5


class Node(NamedTuple):
    """The top of a tree. Nodes with unequal kinds, or with unequal keys, are sure to differ."""

    kind: Hashable
    description: str
    # By how a path spells each step, as in `[0]` or `.field`; None if they are not all known.
    children: dict[str, Value] | None


class Difference(NamedTuple):
    path: str
    first: str
    second: str
    # Whether the trees differ in structure, and not in the shape or dtype of a leaf.
    is_structural: bool


def leaf_type(value: Value) -> Aval | None:
    """The aval of a value that is certainly one leaf: an array or a number."""
    if isinstance(value, Const):
        return avals.as_array(value.value) if isinstance(value.value, int | float | complex) else None
    if not isinstance(value, Data):
        return None
    if isinstance(value.aval, Aval):
        return value.aval
    is_number = value.kind == "host" and value.fact in (facts.NUMBER, facts.COUNTER)
    return avals.as_array(value.aval or avals.Number()) if is_number else None


def node_of(value: Value, heap: Heap) -> Node | None:
    """None if the value may be anything."""
    if is_none(value):
        return Node(None, "None", {})
    if (aval := leaf_type(value)) is not None:
        return Node("leaf", describe_leaf(aval), {})
    if isinstance(value, Tuple | List):
        sequence, kind = items_of(value, heap), "list" if isinstance(value, List) else "tuple"
        if sequence.rest is not None:
            # Models give an open tuple for any sequence.
            return Node(kind, "a list", None) if isinstance(value, List) else None
        children = {f"[{index}]": item for index, item in enumerate(sequence.items)}
        # A list that looks empty may have been filled out of sight.
        return Node(kind, f"a {kind} of {len(children)}", children if children or kind == "tuple" else None)
    if isinstance(value, Dict):
        entries = entries_of(value, heap)
        if entries.rest is not None or not entries.known:
            return Node("dict", "a dict", None)
        keys = ", ".join(sorted(map(repr, entries.known)))
        return Node(
            "dict", f"a dict of {keys}", {f"[{key!r}]": entry for key, entry in entries.known.items()}
        )
    if isinstance(value, Instance) and value.exact and value.cls.style.is_tree:
        held = {
            name: heap.read(value.cell, name) for name, field in value.cls.fields.items() if not field.static
        }
        children = {f".{name}": UNKNOWN if is_unset(child) else child for name, child in held.items()}
        return Node(value.cls.node, f"a `{value.cls.node.name}`", children)
    if isinstance(value, Opaque) and (name := value.tree_name):
        return Node(name, f"a `{name}`", None)
    return None


def describe_leaf(aval: Aval) -> str:
    return "an array" if aval == avals.ANY_ARRAY else avals.show_aval(aval)


def leaves_of(
    tree: Value, heap: Heap, path: str = "", depth: int = _DEPTH
) -> Iterator[tuple[str, Aval | None]]:
    """The path and the aval of each certain leaf, and None for each part that is not known."""
    node = node_of(tree, heap) if depth else None
    if node is None or node.children is None:
        yield path, None
    elif node.kind == "leaf":
        yield path, leaf_type(tree)
    else:
        for step, child in node.children.items():
            yield from leaves_of(child, heap, path + step, depth - 1)


def difference(
    first: Value, second: Value, heap: Heap, leaves_differ: Callable[[Aval, Aval], bool] | None
) -> Difference | None:
    """Without `leaves_differ`, `first` need only be a prefix of `second`."""
    return next(_differences(first, second, heap, leaves_differ, "", _DEPTH), None)


def _differences(
    first: Value,
    second: Value,
    heap: Heap,
    leaves_differ: Callable[[Aval, Aval], bool] | None,
    path: str,
    depth: int,
) -> Iterator[Difference]:
    one, other = node_of(first, heap), node_of(second, heap)
    if other is None or not depth or first is second:
        return
    if one is None:
        count = (
            constant(heap.read(first.cell, UNPACKED), int) if isinstance(first, Data) and first.cell else None
        )
        if count and other.kind == "tuple" and count != len(other.children or ()):
            yield Difference(path, f"a sequence of {count}", other.description, True)
    elif one.kind == "leaf" and (other.kind == "leaf" or leaves_differ is None):
        avals_of = leaf_type(first), leaf_type(second)
        if leaves_differ and avals_of[0] and avals_of[1] and leaves_differ(avals_of[0], avals_of[1]):
            yield Difference(path, one.description, other.description, False)
    elif one.kind != other.kind:
        yield Difference(path, one.description, other.description, True)
    elif one.children is not None and other.children is not None:
        if one.children.keys() != other.children.keys():
            yield Difference(path, one.description, other.description, True)
            return
        for step, child in one.children.items():
            yield from _differences(child, other.children[step], heap, leaves_differ, path + step, depth - 1)
