"""HLO shapes, such as `(f32[4,8]{1,0:T(8,128)}, /*index=1*/s32[])`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

_TOKEN = re.compile(r"\b(?P<dtype>[a-z]\w*)\[(?P<sizes>[^\[\]]*)\](?:\{[^{}]*\})?|[()]")
_SIZE = re.compile(r"\s*(?:<=)?([0-9]{1,18})\s*")
_BITS = re.compile(r"(?:bf|[sufc])([0-9]{1,3})")
_MAX_RANK = _MAX_NESTING = 64


class HloError(Exception):
    """The text is not HLO as this reader knows it."""

    def __init__(self, problem: str, text: str = "") -> None:
        super().__init__(f"{problem}: {text[:120]!r}" if text else problem)


@dataclass(frozen=True, slots=True)
class Shape:
    """An array's shape on one device or, if `dtype` is "tuple", a tuple of shapes."""

    dtype: str
    sizes: tuple[int, ...] = ()
    elements: tuple[Shape, ...] = ()

    @property
    def is_tuple(self) -> bool:
        return self.dtype == "tuple"

    @property
    def bytes(self) -> int:
        return sum((math.prod(array.sizes) * _bits(array.dtype) + 7) // 8 for array in self.arrays())

    def arrays(self) -> Iterator[Shape]:
        if not self.is_tuple:
            yield self
        for element in self.elements:
            yield from element.arrays()

    def __str__(self) -> str:
        if self.is_tuple:
            return f"({', '.join(map(str, self.elements))})"
        return f"{self.dtype}[{','.join(map(str, self.sizes))}]"


@lru_cache(maxsize=4096)
def parse_shape(text: str) -> Shape:
    open_tuples: list[list[Shape]] = [[]]
    for token in _TOKEN.finditer(text):
        if token["dtype"]:
            open_tuples[-1].append(Shape(token["dtype"], _sizes(token["sizes"])))
        elif token[0] == "(" and len(open_tuples) < _MAX_NESTING:
            open_tuples.append([])
        elif token[0] == ")" and len(open_tuples) > 1:
            elements = tuple(open_tuples.pop())
            open_tuples[-1].append(Shape("tuple", elements=elements))
        else:
            raise HloError("not a shape", text)
    if len(open_tuples) != 1 or len(open_tuples[0]) != 1:
        raise HloError("not a shape", text)
    return open_tuples[0][0]


def _sizes(text: str) -> tuple[int, ...]:
    found = [_SIZE.fullmatch(size) for size in text.split(",")] if text else []
    if not all(found) or len(found) > _MAX_RANK:
        raise HloError("not a list of sizes", text)
    return tuple(int(size[1]) for size in found if size)


def _bits(dtype: str) -> int:
    if width := _BITS.match(dtype):
        return int(width[1])
    return 8 if dtype == "pred" else 0  # Tokens and opaque values hold no data.
