"""A Python loop of a hundred passes or more is traced.

## Why it matters
Tracing unrolls the loop, so the program holds a copy of the body for each pass, and compiling it can take
minutes.

## Example
```python
@jax.jit
def integrate(x):
    for _ in range(1000):
        x = step(x)
    return x
```

## Instead
Use `jax.lax.scan` or `jax.lax.fori_loop`.

## Limits
Opt-in, since the loop may only build a table on the host.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, tracer_name, where_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import LoopUnrolled

RULE = Rule("JAX508", "long-unrolled-loop", "warning", __doc__, opt_in=True)


def check(event: LoopUnrolled) -> Verdict:
    return Verdict(
        f"{tracer_name(event.trace)} unrolls this loop into {event.passes} copies of its body",
        "use `jax.lax.scan` or `jax.lax.fori_loop`",
        (where_traced(event.trace),),
    )
