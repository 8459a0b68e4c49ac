"""The traced program uses one random key twice.

## Why it matters
Draws from one key are identical or correlated. This rule reads the jaxpr, so it sees through registries,
libraries and containers, and it covers `PRNGKey` keys, which JAX's own `jax_debug_key_reuse` does not.

## Example
```python
@jax.jit
def augment(batch, key):
    for stage in STAGES:
        batch = stage(batch, key)
    return batch
```

## Instead
```python
@jax.jit
def augment(batch, key):
    for index, stage in enumerate(STAGES):
        batch = stage(batch, jax.random.fold_in(key, index))
    return batch
```
Where reuse is meant, as for common random numbers, pass `jax.random.clone(key)`.

## Limits
It looks at one program at a time, so it misses a key that is used outside `jit` or given to two calls.
It is silent about alternatives of a `cond` or `where`, a function and its gradient, and reuse that an
installed library chose.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import RuntimeVerdict

if TYPE_CHECKING:
    from jaxlint.runtime.events import KeyConsumedTwice

RULE = Rule("JAX802", "key-reused-in-jaxpr", "error", __doc__)


def check(event: KeyConsumedTwice) -> RuntimeVerdict:
    reuse = event.reuse
    first, second = reuse.first, reuse.second
    if reuse.repeated:
        message = f"`{second.function}` gets the same key on every iteration, and so repeats its numbers"
        remedy = "give each iteration its own key: split it in the carry, or use jax.random.fold_in(key, i)"
    else:
        earlier = "an earlier call" if first.function == second.function else f"`{first.function}`"
        message = f"`{second.function}` gets a key that {earlier} has already used"
        remedy = "split the key first, and use each part once: `a, b = jax.random.split(key)`"
    notes = [
        (first.call, "the key is first used here"),
        (first.innermost, f"the first use reaches `{first.function}` here"),
        (second.innermost, f"the second use reaches `{second.function}` here"),
        (reuse.loop, "this loop repeats it"),
    ]
    return RuntimeVerdict(second.call, message, remedy, notes)
