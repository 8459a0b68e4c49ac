"""A donated argument cannot be reused for any result.

## Why it matters
Donation saves memory only if a result of the same size per device can take over the buffer. Otherwise the
old and the new state are both held. On a mesh, and for an unused argument, JAX gives no warning.

## Example
```python
@functools.partial(jax.jit, donate_argnums=0)
def accumulate(batch, moment):
    return 0.9 * moment + 0.1 * batch.T @ batch
```

## Instead
Donate the argument that the result replaces, here `moment`, and return it with the same shape, dtype and
sharding.

## Limits
Arrays under 64 KiB are left alone. So is donating everything, batch included, if every large result does
take over a buffer.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import RuntimeVerdict
from jaxlint.sizes import KIB

if TYPE_CHECKING:
    from jaxlint.runtime.events import BuffersAssigned

RULE = Rule("JAX903", "unusable-donation", "warning", __doc__)

_LARGE = 64 * KIB


def check(event: BuffersAssigned) -> RuntimeVerdict | None:
    program, call, aliases = event.program, event.call, event.aliases
    wasted = [a for i, a in enumerate(program.inputs) if a.donated and a.bytes >= _LARGE and i not in aliases]
    taken = set(aliases.values())
    allocated = [a for i, a in enumerate(program.outputs) if a.bytes >= _LARGE and i not in taken]
    if not wasted or (aliases and not allocated):
        return None
    array = max(wasted, key=lambda candidate: candidate.bytes)
    message = f"{array} is donated, but no result of `{program.name}` can reuse its buffer"
    if len(wasted) > 1:
        message += f"; the same holds for {len(wasted) - 1} more"
    remedy = "donate only arguments that a result replaces, with the same shape, dtype and sharding"
    kept = {(a.type, a.sharding): a for a in program.inputs if not a.donated}
    if twin := next((result for result in allocated if result.shape == array.shape), None):
        remedy = (
            f"it is {array.type} ({array.sharding}) and `{twin.name}` is {twin.type} ({twin.sharding}): "
            "return it as it came, and use it in the computation"
        )
    elif better := next((kept[key] for a in allocated if (key := (a.type, a.sharding)) in kept), None):
        remedy = f"donate `{better.name}` instead, which a result can replace"
    return RuntimeVerdict(program.place, message, remedy, [(call, f"`{program.name}` is called here")])
