"""The result of `split` or `fold_in` is thrown away.

## Why it matters
Keys are immutable. These functions return new keys and leave their argument as it was, so the code goes on
with the old key.

## Example
```python
jax.random.split(key)
noise = jax.random.normal(key)
```

## Instead
Keep the result: `key, subkey = jax.random.split(key)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import KeyResultDiscarded

RULE = Rule("JAX206", "split-discarded", "error", __doc__)


def check(event: KeyResultDiscarded) -> Verdict:
    return Verdict(
        f"the result of `{event.function}` is discarded, and the key itself does not change",
        f"assign the result of `{event.function}`, and use that",
    )
