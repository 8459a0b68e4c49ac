"""An operation cannot take the shapes or the dtypes of its operands.

## Why it matters
Broadcasts, contractions, reshapes, concatenations, axes, indices and updates all have rules, and JAX raises
when they are broken: often only once the job has loaded its data and begun to trace.

## Example
```python
def predict(weights, batch):
    return weights @ batch

predict(jnp.ones((3, 2)), jnp.ones((8, 3)))
```

## Instead
Mend the shape where it arises. The finding shows both shapes, and where each came from.

## Limits
Only a certain mismatch is reported: sizes named `n` and `m` may be equal. A mismatch behind a test that the
analysis cannot decide is not blamed on the function's callers.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX651", "shape-mismatch", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "operation")
