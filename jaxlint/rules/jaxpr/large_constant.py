"""A traced function captures an array of 8 MiB or more, or 32 MiB of smaller ones.

## Why it matters
A captured array becomes part of the program. Compiling is slower, each compilation keeps the array alive
or copies it, it cannot be donated, and the program never sees a new value.

## Example
```python
@jax.jit
def search(queries):
    return (queries @ index.vectors.T).argmax(axis=1)
```

## Instead
```python
@jax.jit
def search(queries, vectors):
    return (queries @ vectors.T).argmax(axis=1)
```
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import RuntimeVerdict
from jaxlint.sizes import MIB, byte_size

if TYPE_CHECKING:
    from jaxlint.runtime.events import ArraysCaptured

RULE = Rule("JAX806", "large-constant", "warning", __doc__)

_LARGE = 8 * MIB
# A captured model is many arrays, none of which need be large.
_LARGE_TOGETHER = 32 * MIB


def check(event: ArraysCaptured) -> RuntimeVerdict | None:
    name, function, constants = event.name, event.function, event.constants
    total = sum(constant.bytes for constant in constants)
    by_size = sorted(constants, key=lambda constant: -constant.bytes)
    if not by_size or (by_size[0].bytes < _LARGE and total < _LARGE_TOGETHER):
        return None
    largest, others = by_size[0], [constant for constant in by_size[1:] if constant.bytes >= MIB]
    message = f"`{name}` captures {largest.type} ({byte_size(largest.bytes)}) as a constant"
    if total - largest.bytes >= MIB:
        message += f", and {byte_size(total)} in all"
    notes = [(other.first_use, f"it also captures {other.type}") for other in others[:3]]
    return RuntimeVerdict(
        largest.first_use or function,
        message,
        "pass the array as an argument",
        [*notes, (function, f"`{name}` is compiled with it")],
    )
