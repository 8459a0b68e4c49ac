"""Reverse-mode differentiation goes through a loop of unknown length.

## Why it matters
Reverse mode must store every pass, so it needs to know how many there are. Through `while_loop`, or
`fori_loop` with traced bounds, it raises `ValueError`.

## Example
```python
def root(x):
    return jax.lax.while_loop(is_rough, improve, x)

jax.grad(root)(2.0)
```

## Instead
Use `jax.lax.scan` with a fixed number of steps, forward mode, or a `jax.custom_vjp`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, where_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import WhileLoopDifferentiated

RULE = Rule("JAX507", "grad-through-while", "error", __doc__)


def check(event: WhileLoopDifferentiated) -> Verdict:
    return Verdict(
        f"{event.trace.name} cannot differentiate through this loop, whose number of passes is not fixed",
        "use `jax.lax.scan` with a fixed length, forward mode (`jax.jacfwd`), or a `jax.custom_vjp`",
        (where_traced(event.trace),),
    )
