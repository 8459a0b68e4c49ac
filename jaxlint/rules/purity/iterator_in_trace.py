"""Traced code takes an item from an iterator that was made outside.

## Why it matters
`next` runs once, while tracing. Every pass of a `scan` or `fori_loop`, and every later call of a jitted
function, gets that same first item.

## Example
```python
batches = iter(loader)
jax.lax.fori_loop(0, steps, lambda i, params: update(params, next(batches)), params)
```

## Instead
Stack the items into an array and scan over it, or loop in Python and pass each item in.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict, where_traced

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import IteratorAdvanced

RULE = Rule("JAX106", "iterator-in-trace", "error", __doc__)


def check(event: IteratorAdvanced) -> Verdict:
    return Verdict(
        f"`{event.site.text}` runs once, while {event.trace.name} traces, so "
        "the same item is used every time",
        "take the items outside and pass them in, as an argument or as the `xs` of a scan",
        (where_traced(event.trace),),
    )
