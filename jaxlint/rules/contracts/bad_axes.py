"""`in_axes`, `out_axes` or `in_specs` do not fit the values, or the mapped axes differ in size.

## Why it matters
`in_axes` needs one entry for each positional argument that is passed. Every mapped leaf needs that axis, all
with one size, and so do the leaves of a scan's `xs`. Keyword arguments are always mapped on axis 0.
`shard_map` must be able to divide each sharded axis evenly.

## Example
```python
def project(weights, batch):
    return jax.vmap(jnp.dot)(weights, batch)

project(jnp.ones(3), jnp.ones((8, 3)))
```

## Instead
Give shared values `None` in `in_axes`, or close over them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX355", "bad-axes", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "axes")
