"""Optax's `update` lacks the parameters that it needs, or its result is taken apart wrongly.

## Why it matters
Weight decay and trust ratios, as in `adamw`, `lion` and `lamb`, read the parameters. `update` returns
the pair `(updates, state)`, of which `apply_updates` takes only the first.

## Example
```python
def main():
    params = jnp.ones(2)
    optimiser = optax.adamw(0.5, weight_decay=1.0)
    updates, _ = optimiser.update(jnp.zeros(2), optimiser.init(params))
    return optax.apply_updates(params, updates)
```

## Instead
Write `updates, state = optimiser.update(grads, state, params)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX459", "bad-optimizer-update", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "update")
