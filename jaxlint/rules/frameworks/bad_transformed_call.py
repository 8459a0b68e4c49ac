"""A transformed Haiku function is called directly, or its `init` or `apply` gets the wrong arguments.

## Why it matters
`hk.transform` gives a pair of functions. `apply` takes the parameters, the state if there is one, and a key,
before the function's own arguments.

## Example
```python
def main():
    x = jnp.ones((2, 3))
    net = hk.transform(lambda x: hk.Linear(4)(x))
    params = net.init(jax.random.key(0), x)
    return net(params, x).shape
```

## Instead
Write `net.apply(params, key, x)`. The key may be None, and `hk.without_apply_rng` removes it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX457", "bad-transformed-call", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "transformed call")
