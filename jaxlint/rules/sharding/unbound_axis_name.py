"""A collective names an axis that no transform around it binds.

## Why it matters
`psum`, `pmean` and a `BatchNorm` with `axis_name` need a `vmap`, `pmap` or `shard_map` with that name.
Otherwise JAX raises `NameError`. It often happens when `pmap` is replaced by `jit`.

## Example
```python
@jax.jit
def step(grads):
    return jax.lax.pmean(grads, "devices")
```

## Instead
Bind the name, or drop the collective: under `jit`, a sharded array is already one global array.

## Limits
Only calls in a whole program are reported, since any other may have a caller that binds the name.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import AxisNameUsed

RULE = Rule("JAX703", "unbound-axis-name", "error", __doc__)


def check(event: AxisNameUsed) -> Verdict:
    return Verdict(
        f"no `vmap`, `pmap` or `shard_map` around this call binds the axis name {event.axis!r}",
        f"bind it with `axis_name={event.axis!r}`, or remove the collective if "
        "the code runs under plain `jit`",
    )
