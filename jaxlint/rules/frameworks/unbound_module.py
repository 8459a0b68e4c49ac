"""A linen module is called, or an attribute from its `setup` is read, outside `init` and `apply`.

## Why it matters
A linen module holds no parameters. It has them, and its `setup` runs, only while it is bound to variables.

## Example
```python
class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(4)(x)

def main():
    x = jnp.ones((2, 3))
    variables = Net().init(jax.random.key(0), x)
    return Net()(x).shape
```

## Instead
Use `module.apply(variables, x)`, with `method=` for another method, or `module.bind(variables)`.

## Limits
The calls must be in sight from the top of a program, since any other function may run inside a module.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX451", "unbound-module", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "unbound module")
