"""A PRNG key is both split and used.

## Why it matters
`split` consumes a key just as a draw does: the subkeys are made of the very bits that a draw from the
parent uses. And a function that is given the parent probably splits it too, and gets the same subkeys.

## Example
```python
loss, grads = step(params, key)
key, _ = jax.random.split(key)
```

## Instead
Split first, use only the subkeys, and carry one of them on: `key, subkey = jax.random.split(key)`.

## Limits
As for JAX201. Findings are warnings, since what is drawn from the subkeys repeats no earlier draw.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.keys.wording import assumed_of, both_uses, or_use_spare, use_places
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import KeyReused

RULE = Rule("JAX202", "key-used-and-split", "error", __doc__)


def check(event: KeyReused) -> Verdict | None:
    first, second = event.first, event.second
    if (first.how == "split") == (second.how == "split"):
        return None
    return Verdict(
        f"`{second.key}` is {both_uses(event)}, but a key must be used only once: its subkeys are made of "
        "the bits that a draw takes",
        or_use_spare("split the key first, and use only its subkeys", event.spare),
        (*use_places(first, "first "), *use_places(second)),
        assumed_of(first, second),
        # The subkeys come from the bits of the draw, but what is drawn from them is hardly correlated with
        # it.
        may_be_meant=True,
        cause=first.site,
    )
