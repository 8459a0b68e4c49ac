"""A compiled function or a loop's body draws from a key with a constant seed.

## Why it matters
The key is the same on every call, so the noise, the dropout mask or the sample never changes.

## Example
```python
@jax.jit
def diffuse(x):
    return x + jax.random.normal(jax.random.key(0), x.shape)
```

## Instead
Make the key once, outside, and give each step a subkey of it.

## Limits
In traced code, the draw must be discrete, as a mask or a sample is, or be added to something, as noise is. A
fixed start vector or random basis is not reported.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ConstantSeedDrawn

RULE = Rule("JAX205", "constant-seed-in-step", "warning", __doc__)


def check(event: ConstantSeedDrawn) -> Verdict:
    repeater = "pass of a loop" if event.trace is None else f"run of this {event.trace.name} function"
    return Verdict(
        f"`{event.site.text}` starts from the same seed on every {repeater}, so the draw never changes",
        "make the key once, outside, and give each step a subkey of it",
        ((event.draw, "the key is drawn from here"),),
    )
