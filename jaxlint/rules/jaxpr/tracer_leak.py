"""A tracer outlives its trace.

## Why it matters
What a traced function stores in a global, a closure, an object or a cache is a placeholder, not a number.
It is never updated, and its first use raises `UnexpectedTracerError`, far from the cause.

## Example
```python
@jax.jit
def step(params, batch):
    history.append(loss(params, batch))
    return update(params, batch)
```

## Instead
Return the value, and store it outside the traced function.

## Limits
It searches what the function can reach: its closure, the globals that it names, and their contents.
A tracer that is kept in an installed library's own globals is reported only when it is used.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import RuntimeVerdict

if TYPE_CHECKING:
    from jaxlint.runtime.events import LeakedTracerUsed, TracerLeaked

RULE = Rule("JAX804", "tracer-leak", "error", __doc__)

_REMEDY = "return the value from the traced function, and store it outside"


def check(event: TracerLeaked | LeakedTracerUsed) -> RuntimeVerdict:
    from jaxlint.runtime.events import LeakedTracerUsed  # Listing the rules must not load the events.

    if isinstance(event, LeakedTracerUsed):
        notes = [(event.origin, "the tracer is made here")]
        return RuntimeVerdict(event.place, "a tracer is used after its trace has ended", _REMEDY, notes)
    name, function, leak = event.name, event.function, event.leak
    origin = next(iter(leak.origins), None)
    callers = [(caller, "called from here") for caller in leak.origins[1:4]]
    return RuntimeVerdict(
        leak.store or origin or function,
        f"`{leak.holder}` still holds a tracer after `{name}` has been traced",
        _REMEDY,
        [(origin, "the tracer is made here"), *callers, (function, f"`{name}` is traced")],
    )
