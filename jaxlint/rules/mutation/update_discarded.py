"""An updated copy is made and thrown away.

## Why it matters
`.at[].set`, `.sort()`, `.replace(...)`, `optax.apply_updates` and their like return a new value and leave
the old one alone. As a statement they do nothing, and nothing says so.

## Example
```python
counts.at[label].add(1)
return counts
```

## Instead
Assign the result: `counts = counts.at[label].add(1)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import UpdateDiscarded

RULE = Rule("JAX402", "update-discarded", "error", __doc__)


def check(event: UpdateDiscarded) -> Verdict:
    return Verdict(
        f"the result of `{event.operation}` is discarded, and {event.subject} does not change",
        "assign the result, since it is a changed copy",
    )
