"""A list, tuple, dict or NumPy array is indexed by a traced value.

## Why it matters
Only a JAX array can take a traced index. The others need a Python integer, and raise
`TracerIntegerConversionError` or `TracerArrayConversionError`.

## Example
```python
RATES = [1.0, 0.5, 0.25]

@jax.jit
def scaled(grad, phase):
    return grad * RATES[phase]
```

## Instead
Convert the table with `jnp.asarray`. To choose among functions, use `jax.lax.switch`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, origin_places, why_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ConcreteValueNeeded

RULE = Rule("JAX306", "host-index-by-tracer", "error", __doc__)


def check(event: ConcreteValueNeeded) -> Verdict | None:
    if event.demand != "index":
        return None
    return Verdict(
        f"{event.operation} needs a concrete index, but {why_traced(event.subject, event.origin)}",
        "convert the table with `jnp.asarray` or `jnp.stack`, or choose with `jax.lax.switch`",
        origin_places(event.origin),
    )
