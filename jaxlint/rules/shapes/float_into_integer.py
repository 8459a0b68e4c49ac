"""A float is written into an array of integers.

## Why it matters
An update keeps the array's dtype, so the fraction is silently dropped. `jnp.array([0, 0])` and
`jnp.arange(n)` make integers.

## Example
```python
def weights():
    return jnp.array([1, 1]).at[0].set(0.5)

weights()
```

## Instead
Make the array with a floating dtype.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX655", "float-into-integer", "warning", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "lost fraction")
