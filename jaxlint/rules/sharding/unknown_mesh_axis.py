"""A partition spec names an axis that its mesh does not have.

## Why it matters
JAX raises an error when the two are put together, often only on the machine that has the devices.

## Example
```python
mesh = Mesh(devices, ("data",))
NamedSharding(mesh, P("batch"))
```

## Instead
Use one of the mesh's axis names.

## Limits
The names of the mesh must be constants that are in sight.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import UnknownMeshAxis

RULE = Rule("JAX701", "unknown-mesh-axis", "error", __doc__)


def check(event: UnknownMeshAxis) -> Verdict:
    axes = ", ".join(map(repr, event.axes))
    return Verdict(
        f"the mesh has no axis {event.axis!r}: its axes are {axes}",
        "use one of the mesh's axis names, or add the axis to the mesh",
        ((event.mesh, "the mesh is made here"),),
    )
