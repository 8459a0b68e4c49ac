"""A compiled function reads a variable that changes between its calls.

## Why it matters
A global, a closure's variable or an attribute of a static `self` is read once, while tracing. The cache
does not notice when it changes, so later calls silently compute with the old value.

## Example
```python
@jax.jit
def update(grad):
    return -learning_rate * grad

for grad in grads:
    params += update(grad)
    learning_rate /= 2
```

## Instead
Pass the value as an argument.

## Limits
A call, a change of the very field that is read, and another call must all be in sight. Objects that define
`__hash__` or `__eq__` are not reported.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import CaptureChanged

RULE = Rule("JAX105", "stale-capture", "error", __doc__)


def check(event: CaptureChanged) -> Verdict:
    related = (
        (event.first_call, "this call traces the function and fixes the value"),
        (event.change, "the value changes here"),
        (event.later_call, "this call comes after the change, and still uses the old value"),
    )
    return Verdict(
        f"`{event.site.text}` changes between calls, but {event.transform} keeps the "
        "value that it had when first traced",
        "pass it to the compiled function as an argument",
        related[: 2 if event.first_call == event.later_call else 3],
        "" if event.is_certain else "the new value differs from the old",
        cause=event.change,
    )
