"""A constant index lies outside an array of constant shape.

## Why it matters
JAX raises no `IndexError`. It reads the nearest item instead, and it drops a write.

## Example
```python
table = jnp.zeros((10, 3))
top = table[10]
```

## Instead
Correct the index. If clamping or dropping is meant, say so with `.at[index].get(mode=...)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import IndexOutOfBounds

RULE = Rule("JAX603", "index-out-of-bounds", "error", __doc__)


def check(event: IndexOutOfBounds) -> Verdict:
    effect = "the update is silently dropped" if event.writes else "JAX silently reads the nearest item"
    return Verdict(
        f"index {event.position} is out of bounds for an axis of size {event.size}, so {effect}",
        f"use an index from 0 to {event.size - 1}",
    )
