"""A partition spec uses one mesh axis twice.

## Why it matters
A mesh axis can divide only one dimension of an array. JAX raises `DuplicateSpecError`.

## Example
```python
NamedSharding(mesh, P("model", "model"))
```

## Instead
Give the other dimension another axis, or `None`.

## Limits
Only specs that are applied to a mesh are reported, since logical axis names may repeat.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import DuplicateMeshAxis

RULE = Rule("JAX702", "duplicate-mesh-axis", "error", __doc__)


def check(event: DuplicateMeshAxis) -> Verdict:
    return Verdict(
        f"this spec uses the mesh axis {event.axis!r} twice", "use each mesh axis for at most one dimension"
    )
