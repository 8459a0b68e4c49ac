"""A constant does not fit in the dtype that it meets.

## Why it matters
A Python number takes the array's dtype. Past that dtype's range it becomes infinite, wraps round or raises,
as `-1e9` does for a mask in float16.

## Example
```python
def mask(scores, keep):
    return jnp.where(keep, scores.astype(jnp.float16), -1e9)

mask(jnp.ones(2), jnp.array([True, False]))
```

## Instead
Use a wider dtype, or a limit from `jnp.finfo` or `jnp.iinfo`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX656", "constant-overflow", "warning", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "overflow")
