"""A Haiku module, parameter or key is made outside `hk.transform`.

## Why it matters
Haiku keeps names, parameters and keys in a context that exists only while `init` or `apply` runs.

## Example
```python
def main():
    layer = hk.Linear(4)
    net = hk.transform(lambda x: layer(x))
    return len(net.init(jax.random.key(0), jnp.ones(3)))
```

## Instead
Build the modules inside the function that is given to `hk.transform`.

## Limits
The calls must be in sight from the top of a program, since any other function may be transformed elsewhere.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX456", "outside-transform", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "outside transform")
