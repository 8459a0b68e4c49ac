"""`static_argnums`, `donate_argnums` or their `argnames` form names no parameter.

## Why it matters
JAX raises `ValueError` as soon as the function is wrapped, which for a decorator is at import.

## Example
```python
@partial(jax.jit, static_argnums=(0, 4))
def step(self, key, state, action): ...
```

## Instead
Correct the position, which counts from 0 and includes `self`, or use `static_argnames`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import BadStaticSpec

RULE = Rule("JAX502", "bad-static-spec", "error", __doc__)


def check(event: BadStaticSpec) -> Verdict:
    return Verdict(
        f"`{event.function.text}` {event.problem}",
        "name one of the function's parameters; positions count from 0",
        ((event.function, "the function is defined here"),),
    )
