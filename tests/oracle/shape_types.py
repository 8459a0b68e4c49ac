"""The types that the shape programs are written towards. They guide the writing; only JAX judges."""

from typing import NamedTuple

FLOATS = ("float32", "float16", "bfloat16")
DTYPES = ("float32",) * 12 + ("int32",) * 4 + ("bool", "bool", "float16", "bfloat16", "uint8")
RECORDS = {"Pair": ("first", "second"), "State": ("value", "count", "extra")}
KEYS = ("w", "b", "step")


class Array(NamedTuple):
    shape: tuple = ()
    dtype: str = "float32"

    def shaped(self, *shape):
        return Array(shape, self.dtype)

    def typed(self, dtype):
        return Array(self.shape, dtype)

    def with_axis(self, axis, size):
        return self.shaped(*self.shape[:axis], size, *self.shape[axis:])

    def without_axis(self, axis):
        return self.shaped(*self.shape[:axis], *self.shape[axis + 1 :])

    def resized(self, axis, size):
        return self.without_axis(axis).with_axis(axis, size)


class Tree(NamedTuple):
    # "tuple", "list", "dict", or one of RECORDS.
    kind: str
    children: tuple

    def written(self, parts):
        if self.kind == "dict":
            return "{" + ", ".join(f"{key!r}: {part}" for key, part in zip(KEYS, parts, strict=False)) + "}"
        items = ", ".join(parts)
        return {"tuple": f"({items},)", "list": f"[{items}]"}.get(self.kind, f"{self.kind}({items})")

    def step(self, position):
        if self.kind in RECORDS:
            return f".{RECORDS[self.kind][position]}"
        return f"[{KEYS[position] if self.kind == 'dict' else position!r}]"


def tuple_of(*children):
    return Tree("tuple", children)


def parts(text, type_):
    """A value and everything in it, each with the expression that reads it."""
    yield text, type_
    for position, child in enumerate(type_.children if isinstance(type_, Tree) else ()):
        yield from parts(text + type_.step(position), child)


def leaves(type_):
    return [part for _, part in parts("", type_) if isinstance(part, Array)]


def mapped(change, type_):
    if isinstance(type_, Array):
        return change(type_)
    return Tree(type_.kind, tuple(mapped(change, child) for child in type_.children))


def stacked(type_, size, axis=0):
    return mapped(lambda leaf: leaf.with_axis(axis, size), type_)


def is_float(type_):
    return all(leaf.dtype in FLOATS for leaf in leaves(type_))


def leading_size(type_):
    """The size of the first axis, if all leaves share one."""
    sizes = {leaf.shape[:1] for leaf in leaves(type_)}
    return sizes.pop()[0] if len(sizes) == 1 and () not in sizes else None
