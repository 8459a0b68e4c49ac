"""A PRNG key is split, and also folded with a small number.

## Why it matters
`jax.random.fold_in(key, i)` is the very key that `jax.random.split(key)[i]` gives. So the first steps of a
loop that folds in its counter repeat the numbers of whatever got the subkeys.

## Example
```python
init_key, noise_key = jax.random.split(key)
for step in range(steps):
    noise = jax.random.normal(jax.random.fold_in(key, step))
```

## Instead
Fold one of the subkeys, and not their parent: `jax.random.fold_in(noise_key, step)`.

## Limits
The number must be a constant, or the counter of a Python loop that starts at zero. The keys are equal with
`jax_threefry_partitionable`, which is the default from JAX 0.5 on.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.keys.wording import consumed, use_places
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import KeyFoldedAndSplit

RULE = Rule("JAX207", "key-folded-and-split", "error", __doc__)


def check(event: KeyFoldedAndSplit) -> Verdict:
    fold, split = event.fold, event.split
    key = (fold if fold.site == event.site else split).key
    number = "i" if event.number is None else event.number
    return Verdict(
        f"`{key}` is {consumed(split)} and {consumed(fold)}, and `fold_in({key}, {number})` equals "
        f"`split({key})[{number}]`, so two uses get the same key",
        "fold one of the subkeys, and not the key that was split",
        (*use_places(split), *use_places(fold)),
        cause=split.site,
    )
