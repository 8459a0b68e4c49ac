"""A shape, an axis, a slice or a `range` depends on a traced value.

## Why it matters
Every array's shape must be known when the program is compiled, so a size cannot be computed from an array's
contents.

## Example
```python
@jax.jit
def head(tokens, length):
    return tokens[:length]
```

## Instead
Make the size static, or take it from a `.shape`. For a window of fixed size use `jax.lax.dynamic_slice`;
otherwise mask. For `range`, use `jax.lax.fori_loop`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, or_keep_static, origin_places, why_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ConcreteValueNeeded

RULE = Rule("JAX304", "traced-size", "error", __doc__)


def check(event: ConcreteValueNeeded) -> Verdict | None:
    if event.demand != "size":
        return None
    return Verdict(
        f"{event.operation} needs a size that is known when compiling, but "
        f"{why_traced(event.subject, event.origin)}",
        or_keep_static(
            "use `jax.lax.dynamic_slice`, `jax.lax.fori_loop` or a mask", event.subject, event.origin
        ),
        origin_places(event.origin),
    )
