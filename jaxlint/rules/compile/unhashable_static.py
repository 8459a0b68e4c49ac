"""A static argument cannot be hashed.

## Why it matters
Static arguments are the key of the compilation cache, so a list, a dict or an array raises an error there.

## Example
```python
@partial(jax.jit, static_argnames="axes")
def pool(x, axes): ...

pool(images, [1, 2])
```

## Instead
Pass a tuple or a frozen dataclass. An array should not be static.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import UnhashableStatic

RULE = Rule("JAX503", "unhashable-static", "error", __doc__)


def check(event: UnhashableStatic) -> Verdict:
    return Verdict(
        f"{event.subject} is passed as a static argument, but it is {event.kind}, which cannot be hashed",
        "pass a tuple or a frozen dataclass, or stop making the argument static",
        ((event.transform, "the argument is made static here"),),
    )
