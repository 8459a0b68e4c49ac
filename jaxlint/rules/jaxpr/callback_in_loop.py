"""A compiled loop calls back to Python on every iteration.

## Why it matters
Each callback makes the device wait for the host, which costs far more than a small loop body does.
A program with a callback also loses JAX's fast dispatch.

## Example
```python
def transition(state, action):
    state, reward = advance(state, action)
    jax.debug.callback(records.append, reward)
    return state, None
```

## Instead
Return the values from the scan and record them afterwards, or report every Nth step under `jax.lax.cond`.

## Limits
Loops of fewer than 16 iterations, and callbacks under a `cond` or in an installed library, are left alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import RuntimeVerdict

if TYPE_CHECKING:
    from jaxlint.runtime.events import CallbackLooped

RULE = Rule("JAX807", "callback-in-loop", "warning", __doc__)

_MANY = 16


def check(event: CallbackLooped) -> RuntimeVerdict | None:
    callback = event.callback
    if callback.executions is not None and callback.executions < _MANY:
        return None
    times = "on every iteration" if callback.executions is None else f"{callback.executions:,} times"
    return RuntimeVerdict(
        callback.place,
        f"`{callback.function}` stops the device for the host {times} in each call of `{event.name}`",
        "return the values from the loop and use them afterwards, or call back under jax.lax.cond",
        [(callback.loop, "this loop repeats it")],
    )
