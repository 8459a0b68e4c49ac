"""The size of a result depends on traced values.

## Why it matters
A boolean mask, `jnp.nonzero`, `jnp.unique` and their like give as many items as the data decide, and a
compiled program cannot.

## Example
```python
@jax.jit
def gains(returns):
    return returns[returns > 0].sum()
```

## Instead
Keep the shape with `jnp.where(mask, x, 0)`, or fix the size with `size=`, `length=` or `num_segments=`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, origin_places, why_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ConcreteValueNeeded

RULE = Rule("JAX305", "dynamic-output-size", "error", __doc__)


def check(event: ConcreteValueNeeded) -> Verdict | None:
    if event.demand != "output-size":
        return None
    return Verdict(
        f"{event.operation} gives a result whose size depends on the values, but "
        f"{why_traced(event.subject, event.origin)}",
        "keep the shape with `jnp.where(mask, x, y)`, or fix it with `size=`, `length=` or `num_segments=`",
        origin_places(event.origin),
    )
