"""An attribute of a frozen module or pytree is assigned.

## Why it matters
Equinox and linen modules, Flax structs, named tuples and frozen dataclasses cannot change once they are
built. The assignment raises.

## Example
```python
@flax.struct.dataclass
class State:
    step: int

def advance(state: State):
    state.step += 1
```

## Instead
Make a changed copy, with `.replace`, `._replace`, `dataclasses.replace` or `eqx.tree_at`. In a linen
module, use a local variable or a new attribute in `setup`, and `self.variable` for state.

## Limits
Only the classes that JAX code uses as pytrees or modules are reported, and frozen dataclasses.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import FrozenAttributeWritten

RULE = Rule("JAX404", "frozen-attribute-write", "error", __doc__)


def check(event: FrozenAttributeWritten) -> Verdict:
    owner, _, name = event.site.text.rpartition(".")
    remedy = f"make a changed copy with `{event.style.update.format(object=owner, name=name)}`"
    if event.style.traced_methods:
        remedy = "use a local variable, a new attribute in `setup`, or `self.variable` for state"
    return Verdict(
        f"`{event.site.text}` cannot be assigned: `{event.owner}` is a frozen {event.style.label}",
        remedy,
        ((event.definition, "the class is defined here"),) if event.definition else (),
    )
