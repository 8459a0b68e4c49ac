"""A column meets a vector, and the table of all pairs is reduced to a loss.

## Why it matters
`(n, 1)` against `(n,)` gives `(n, n)`. Its mean is a scalar, so nothing raises, but each prediction is
compared with every target, and the model learns only their average.

## Example
```python
def error(weights, batch, targets):
    predictions = batch @ weights
    return jnp.mean((predictions - targets) ** 2)

error(jnp.ones((1, 1)), jnp.arange(2.0).reshape(2, 1), jnp.arange(2.0))
```

## Instead
Give both one shape, as with `.squeeze(-1)`.

## Limits
An axis that is added on the spot, as in `x[:, None] - x`, is taken to be meant.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX654", "outer-broadcast", "warning", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "outer broadcast")
