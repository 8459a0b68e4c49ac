"""NumPy or SciPy is given a traced value.

## Why it matters
They convert their arguments to NumPy arrays, which a tracer cannot become. They raise
`TracerArrayConversionError`, under `grad` too.

## Example
```python
@jax.jit
def sigmoid(x):
    return 1 / (1 + np.exp(-x))
```

## Instead
Use `jax.numpy` or `jax.scipy`. For code that exists only on the host, use `jax.pure_callback`.

## Limits
Functions such as `np.sum`, `np.reshape` and `np.shape` accept tracers, and are not reported.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, origin_places, why_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ConcreteValueNeeded

RULE = Rule("JAX303", "numpy-on-tracer", "error", __doc__)


def check(event: ConcreteValueNeeded) -> Verdict | None:
    if event.demand != "numpy":
        return None
    return Verdict(
        f"{event.operation} needs a NumPy array, but {why_traced(event.subject, event.origin)}",
        "use the `jax.numpy` or `jax.scipy` function, or call host code through `jax.pure_callback`",
        origin_places(event.origin),
    )
