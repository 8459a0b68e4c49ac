"""NumPy's or Python's random generator is used in traced code.

## Why it matters
The number is drawn once, while tracing, and becomes a constant of the compiled program. Every later call
gets the same noise, the same mask or the same order. Under `vmap`, every lane does.

## Example
```python
@jax.jit
def jitter(image):
    return image + np.random.normal(size=image.shape)
```

## Instead
Pass a key, and draw with `jax.random`.

## Limits
A generator that the traced code itself seeds with a constant is taken to build a fixed table, and is not
reported. With any other seed, the finding is a warning.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, tracer_name, where_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import HostRandomDraw

RULE = Rule("JAX102", "host-random-in-trace", "error", __doc__)


def check(event: HostRandomDraw) -> Verdict:
    effect = "every lane gets" if event.trace.mode == "map" else "every call gets"
    return Verdict(
        f"`{event.site.text}` is drawn once, while {tracer_name(event.trace)} "
        f"traces, so {effect} the same value",
        "pass a PRNG key and draw with `jax.random`",
        (where_traced(event.trace),),
        may_be_meant=event.is_seeded,
    )
