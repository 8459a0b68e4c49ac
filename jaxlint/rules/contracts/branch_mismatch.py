"""The branches of `cond` or `switch` return unlike values.

## Why it matters
Every branch is traced, whatever the predicate, and all must give the same structure, shapes and dtypes.
Nothing is broadcast or promoted: a vector does not match `0.0`, nor a float `0`.

## Example
```python
def gate(is_open, signal):
    return jax.lax.cond(is_open, lambda: signal, lambda: 0.0)

gate(True, jnp.ones(3))
```

## Instead
Give each branch the same type, as with `jnp.zeros_like(x)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX352", "branch-mismatch", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "branches")
