"""Parses `--arg 'f32[512,1024]@data,_'` and `--mesh data=4,model=2`. Nothing here imports jax."""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

from jaxlint.runtime.program import Spec
from jaxlint.source.errors import UsageError, did_you_mean

_SIZED = {"f": ("float", 16, 32, 64), "bf": ("bfloat", 16), "c": ("complex", 64, 128)}
_SIZED |= {"i": ("int", 4, 8, 16, 32, 64), "s": ("int", 8, 16, 32, 64), "u": ("uint", 4, 8, 16, 32, 64)}
_DTYPES = {f"{short}{bits}": f"{kind}{bits}" for short, (kind, *sizes) in _SIZED.items() for bits in sizes}
_DTYPES |= {"pred": "bool", "f8e4m3fn": "float8_e4m3fn", "f8e5m2": "float8_e5m2", "key": "key"}
_DTYPES |= {name: name for name in _DTYPES.values()}
_KEYWORD = re.compile(r"([^\W\d]\w*)\s*=(.*)", re.DOTALL)
_ARRAY = re.compile(r"(\w+)\s*\[([^\[\]]*)\]\s*(?:@(.*))?", re.DOTALL)
_SIZE = re.compile(r"[0-9]{1,15}")
_MAX_RANK = 32
_MAX_ELEMENTS = 2**56
_EXAMPLE = "write an array as f32[512,1024]@data,_ and anything else as a Python literal"


@dataclass(frozen=True, slots=True)
class ArraySpec:
    # NumPy's name, or "key".
    dtype: str
    shape: tuple[int, ...]
    spec: Spec


def parse_mesh(text: str) -> dict[str, int]:
    mesh: dict[str, int] = {}
    for part in text.split(","):
        name, _, size = map(str.strip, part.partition("="))
        if not name.isidentifier() or name in ("_", "None") or not _SIZE.fullmatch(size) or not int(size):
            raise UsageError(f"--mesh {text!r}: {part!r} is not an axis and its size, as in data=4,model=2")
        if name in mesh:
            raise UsageError(f"--mesh {text!r}: the axis {name!r} is named twice")
        mesh[name] = int(size)
    return mesh


def parse_argument(text: str, mesh: Mapping[str, int]) -> tuple[str | None, object]:
    """The keyword, if `text` starts with `name=`, and an `ArraySpec` or a literal's value."""
    keyword = _KEYWORD.fullmatch(text.strip())
    name, value = (keyword[1], keyword[2].strip()) if keyword else (None, text.strip())
    try:
        array = _ARRAY.fullmatch(value)
        return name, _array(array[1], array[2], array[3], mesh) if array else _literal(value)
    except ValueError as error:
        raise UsageError(f"--arg {text[:200]!r}: {error}") from None


def _literal(text: str) -> object:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, OverflowError):
        raise ValueError(_EXAMPLE) from None


def _array(dtype: str, sizes: str, axes: str | None, mesh: Mapping[str, int]) -> ArraySpec:
    if dtype not in _DTYPES:
        raise ValueError(f"unknown dtype {dtype!r}{did_you_mean(dtype, _DTYPES)}")
    words = _items(sizes)
    if wrong := [word for word in words if not _SIZE.fullmatch(word)]:
        raise ValueError(f"{wrong[0][:40]!r} is not a size")
    shape = tuple(map(int, words))
    if len(shape) > _MAX_RANK or math.prod(size or 1 for size in shape) > _MAX_ELEMENTS:
        raise ValueError("the array is larger than XLA allows")
    entries = _items(axes or "")
    if len(entries) > len(shape):
        raise ValueError(f"the sharding has {len(entries)} entries, but the array's rank is {len(shape)}")
    spec = tuple(
        () if entry in ("_", "None") else tuple(map(str.strip, entry.split("+"))) for entry in entries
    )
    _require_fit(shape, spec, mesh)
    return ArraySpec(_DTYPES[dtype], shape, spec)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.strip().removesuffix(",").split(",")] if text.strip() else []


def _require_fit(shape: tuple[int, ...], spec: Spec, mesh: Mapping[str, int]) -> None:
    named = [axis for axes in spec for axis in axes]
    for axis in named:
        if not mesh:
            raise ValueError("a sharding needs --mesh, as in --mesh data=4,model=2")
        if axis not in mesh:
            raise ValueError(f"the mesh has no axis {axis!r}{did_you_mean(axis, mesh)}")
        if named.count(axis) > 1:
            raise ValueError(f"the axis {axis!r} is used twice")
    for size, axes in zip(shape, spec, strict=False):
        if size % (parts := math.prod(mesh[axis] for axis in axes)):
            raise ValueError(f"{size} cannot be split evenly over {'+'.join(axes)}, of size {parts}")
