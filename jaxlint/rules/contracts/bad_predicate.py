"""A predicate, an index or a bound of `lax` control flow is no scalar of the right type.

## Why it matters
`cond` takes one scalar, `switch` and `fori_loop` take integer scalars, and the test of `while_loop` must give
one boolean. Even the shape `(1,)` fails.

## Example
```python
def rectify(signal):
    return jax.lax.cond(signal != 0, lambda: signal, lambda: -signal)

rectify(jnp.ones(3))
```

## Instead
Reduce it with `.any()` or `.all()`, or choose item by item with `jnp.where`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX353", "bad-predicate", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "predicate")
