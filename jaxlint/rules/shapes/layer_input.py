"""A layer is given an input that it cannot take.

## Why it matters
NNX and Equinox layers are built for a number of features, and linen's fix it at `init`. Equinox layers take
one example, with the channels first, and no batch. Embeddings take integers.

## Example
```python
def embed(key, batch):
    layer = eqx.nn.Linear(3, 5, key=key)
    return layer(batch)

embed(jax.random.key(0), jnp.ones((8, 3)))
```

## Instead
Mend the layer's sizes, and map an Equinox layer over a batch with `jax.vmap`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX652", "layer-input", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "layer")
