"""A memoised function returns a tracer.

## Why it matters
Under `jit`, even `jnp.ones(3)` is a tracer. `functools.cache` keeps it after the trace has ended and hands
it to the next caller, who gets `UnexpectedTracerError`.

## Example
```python
@functools.cache
def window(size):
    return jnp.hanning(size)

@jax.jit
def taper(signal):
    return signal * window(len(signal))
```

## Instead
Build the cached value with NumPy, or inside `jax.ensure_compile_time_eval()`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, origin_places, why_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TracerCached

RULE = Rule("JAX107", "cached-tracer", "error", __doc__)


def check(event: TracerCached) -> Verdict | None:
    # A forward pass may be meant to fill the cache in an eager call first.
    if event.origin.trace.mode == "contract":
        return None
    result = f"the result of `{event.site.text}`"
    return Verdict(
        f"the cache keeps a tracer, since {why_traced(result, event.origin)}",
        "build the cached value with NumPy, or inside `jax.ensure_compile_time_eval()`",
        ((event.cache, "the function is memoised here"), *origin_places(event.origin)),
    )
