"""What a trace froze into its program: captured arrays and calls back to Python."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jaxlint.runtime.jaxprs.walk import LOOPS, Jaxpr, constant_uses, sites
from jaxlint.runtime.places import Place
from jaxlint.runtime.shardings import type_text

_CALLBACKS = {
    "debug_print": "jax.debug.print",
    "debug_callback": "jax.debug.callback",
    "io_callback": "io_callback",
    "pure_callback": "jax.pure_callback",
}


@dataclass(frozen=True, slots=True)
class Constant:
    type: str
    bytes: int
    first_use: Place | None


@dataclass(frozen=True, slots=True)
class LoopCallback:
    function: str
    place: Place
    loop: Place | None
    # None in a `while_loop`.
    executions: int | None


def captured_arrays(jaxpr: Jaxpr) -> list[Constant]:
    found: dict[int, Constant] = {}
    for value, site in constant_uses(jaxpr):
        if id(value) not in found and getattr(value, "ndim", 0) > 0 and not is_reference(value):
            size = math.prod(value.shape) * value.dtype.itemsize
            found[id(value)] = Constant(type_text(value), size, site.place if site else None)
    return list(found.values())


def loop_callbacks(jaxpr: Jaxpr) -> Iterator[LoopCallback]:
    """The user's callbacks that run on every iteration. One under a `cond` is rationed on purpose."""
    for site in sites(jaxpr):
        if site.primitive not in _CALLBACKS or not site.is_written_by_user or site.place is None:
            continue
        loops = []
        for outer in site.outwards():
            if outer.primitive == "cond":
                break
            if outer.primitive in LOOPS:
                loops.append(outer)
        if loops:
            lengths = [loop.equation.params.get("length") for loop in loops]
            executions = math.prod(lengths) if all(isinstance(n, int) for n in lengths) else None
            yield LoopCallback(_CALLBACKS[site.primitive], site.place, loops[0].place, executions)


def is_reference(value: Any) -> bool:
    """A captured `jax.Ref` is passed to the program, not copied into it."""
    return type(value).__name__.endswith("Ref")
