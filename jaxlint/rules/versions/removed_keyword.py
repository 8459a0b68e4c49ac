"""A keyword was removed from a function of JAX, Flax or Optax.

## Why it matters
The call raises `TypeError`.

## Example
```python
positive = jnp.clip(x, a_min=0.0)
```

## Instead
Use the new keyword, here `min=0.0`, or pass the argument by position. `--fix` does either where it is exact.

## Limits
The release and the guards are as for JAX551. Keywords of methods and constructors, and those passed through
`**` or `functools.partial`, are not covered.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict
from jaxlint.rules.versions.phrases import assumption, release, remedy

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import KeywordRemoved

RULE = Rule("JAX552", "removed-keyword", "error", __doc__)


def check(event: KeywordRemoved) -> Verdict:
    change = event.change
    function, keyword = change.name.rstrip(")").split("(")
    advice = remedy(change)
    if change.replacement.isdigit():
        advice = f"pass it by position, as argument {int(change.replacement) + 1}"
    return Verdict(
        f"the keyword `{keyword}` of `{function}` was removed in {release(change)}",
        advice,
        assumption=assumption(change),
        cause=change,
    )
