"""One of NumPy's in-place operations is applied to a JAX array.

## Why it matters
`fill_diagonal`, `put`, `.fill()`, `np.random.shuffle` and `out=` write into their argument. A JAX array
refuses, with an error.

## Example
```python
edges = jnp.ones((n, n))
jnp.fill_diagonal(edges, 0)
```

## Instead
Use the form that returns a new array: `edges = jnp.fill_diagonal(edges, 0, inplace=False)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import InPlaceApiUsed

RULE = Rule("JAX403", "numpy-inplace-api", "error", __doc__)


def check(event: InPlaceApiUsed) -> Verdict:
    return Verdict(f"`{event.operation}` works in place, but JAX arrays are immutable", event.remedy)
