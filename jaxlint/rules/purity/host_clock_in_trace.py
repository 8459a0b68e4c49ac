"""The clock is read in traced code, and the reading goes into the computation.

## Why it matters
The clock is read once, while tracing. The compiled program keeps that time for good, so a seed or a time
stamp made from it never changes.

## Example
```python
@jax.jit
def draw(tickets):
    return jax.random.choice(jax.random.key(int(time.time())), tickets)
```

## Instead
Read the clock outside, and pass the time, or a key made from it, as an argument.

## Limits
A reading that is only logged is not reported: it measures how long tracing takes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, tracer_name, where_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ClockValueTraced

RULE = Rule("JAX103", "host-clock-in-trace", "error", __doc__)


def check(event: ClockValueTraced) -> Verdict:
    return Verdict(
        f"`{event.site.text}` is read once, while {tracer_name(event.trace)} traces, "
        "and every later call reuses that time",
        "read the clock outside the traced function and pass the value in",
        (where_traced(event.trace),),
    )
