"""An array's shape contradicts its jaxtyping annotation.

## Why it matters
Either the value is wrong, or the annotation misleads its readers. Under a runtime type checker, the call
raises.

## Example
```python
def centre(points: Float[Array, "count 3"]):
    return points - points.mean(axis=0)

centre(jnp.ones((3, 8)))
```

## Instead
Mend the value, or the annotation. `*batch` or `...` admits leading axes.

## Limits
Dtypes are not compared. Ranks are compared only under `@jaxtyped`, since annotations that nothing enforces
often leave out a batch.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX653", "annotation-mismatch", "warning", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "annotation")
