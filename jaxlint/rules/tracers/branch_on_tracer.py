"""Python control flow depends on a traced value.

## Why it matters
While JAX traces, a value has a shape and a dtype but no contents. `if`, `while`, `assert`, `and`, `or`,
`not`, `min` and `max` cannot decide, and raise `TracerBoolConversionError`.

## Example
```python
@jax.jit
def clip(loss, limit):
    if loss > limit:
        return limit
    return loss
```

## Instead
Use `jnp.where` or `jax.lax.cond`; `jax.lax.while_loop` for a loop; `&`, `|` and `~` for logic. Make the
argument static if it is a flag.

## Limits
Plain `grad` allows branching, and is not reported. Neither is the bare truth of an argument that may be a
container.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, or_keep_static, origin_places, why_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ConcreteValueNeeded

RULE = Rule("JAX301", "branch-on-tracer", "error", __doc__)


def check(event: ConcreteValueNeeded) -> Verdict | None:
    if event.demand != "branch":
        return None
    return Verdict(
        f"{event.operation} needs a concrete value, but {why_traced(event.subject, event.origin)}",
        or_keep_static(
            "use `jnp.where`, `jax.lax.cond` or `jax.lax.while_loop`", event.subject, event.origin
        ),
        origin_places(event.origin),
    )
