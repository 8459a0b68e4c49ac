"""A compiled function is given something that is no array and is not static.

## Why it matters
`jit` traces every argument that is not static, and only arrays, numbers and pytrees of them can be traced.
A string, a function or a plain object, such as `self`, raises `TypeError`.

## Example
```python
class Thermostat:
    @jax.jit
    def correct(self, rooms): ...
```

## Instead
Make the argument static, or register its class as a pytree.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import NonArrayArgument

RULE = Rule("JAX504", "non-array-argument", "error", __doc__)


def check(event: NonArrayArgument) -> Verdict:
    subject = "the result" if event.parameter is None else f"`{event.parameter}`"
    return Verdict(
        f"{subject} is {event.kind}, so {event.transform_name} cannot trace it",
        "make it static (`static_argnames`, or a static field), close over it, or make it a pytree of arrays",
        ((event.transform, "the function is compiled here"),),
    )
