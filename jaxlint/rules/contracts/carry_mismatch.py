"""A loop's body returns a carry unlike the one that it was given.

## Why it matters
`scan`, `while_loop` and `fori_loop` compile one body for every step, so the carry must keep its structure,
its shapes and its dtypes. Nothing is broadcast: `0.0` cannot become a vector. A `scan` body must return a
pair, and a Diffrax vector field must return its state's structure.

## Example
```python
def total(rows):
    def add(carry, row):
        return carry + row, None

    return jax.lax.scan(add, 0.0, rows)[0]

total(jnp.ones((4, 3)))
```

## Instead
Start the carry with the type that the body returns, as with `jnp.zeros(3)`.

## Limits
A weakly typed start, such as `0`, may be promoted once, and is not reported.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX351", "carry-mismatch", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "carry")
