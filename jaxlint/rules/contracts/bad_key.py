"""A seed or a batch of keys stands where one key is needed, or a split is unpacked wrongly.

## Why it matters
A sampler takes exactly one key: not an integer, and not what `split` returns. `split(key)` gives two keys
unless it is told another number.

## Example
```python
def draw(key):
    first, second, third = jax.random.split(key)
    return [jax.random.normal(subkey) for subkey in (first, second, third)]

draw(jax.random.key(0))
```

## Instead
Make a key with `jax.random.key(seed)`, ask `split` for as many keys as you unpack, and map over batches.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX360", "bad-key", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "key")
