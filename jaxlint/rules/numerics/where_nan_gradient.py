"""`jnp.where` hides a NaN from the result, but not from the gradient.

## Why it matters
Both branches are computed. The gradient of the branch that was not chosen is multiplied by zero, and zero
times infinity is NaN.

## Example
```python
jnp.where(x > 0, jnp.sqrt(x), 0.0)
```

## Instead
Make the operand safe as well: `jnp.where(x > 0, jnp.sqrt(jnp.where(x > 0, x, 1.0)), 0.0)`.

## Limits
The condition must compare the very operand with zero, or with a small constant. A division is reported only
where a `grad` is in sight.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import HazardMasked

RULE = Rule("JAX602", "where-nan-gradient", "warning", __doc__)


def check(event: HazardMasked) -> Verdict:
    return Verdict(
        f"`{event.hazard.text}` is still evaluated where it is masked, so the gradient "
        f"is NaN when `{event.operand}` is zero",
        f"mask the operand too: use `jnp.where(condition, {event.operand}, 1.0)` inside the operation",
        ((event.hazard, "this has no finite derivative at zero"),),
    )
