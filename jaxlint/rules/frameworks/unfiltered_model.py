"""An Equinox model with leaves that are no arrays is given to `jax.grad` or to an optimiser's `init`.

## Why it matters
An activation function in a field is a leaf of the model, and has neither a gradient nor moments.

## Example
```python
def main():
    model = eqx.nn.MLP(3, 1, 4, 1, key=jax.random.key(0))
    grads = jax.grad(lambda model: model(jnp.ones(3)).sum())(model)
    return grads.layers[-1].bias
```

## Instead
Use `eqx.filter_grad`, and give the optimiser `eqx.filter(model, eqx.is_inexact_array)`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX458", "unfiltered-model", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "unfiltered model")
