"""Tangents, or the rules of `custom_vjp` or `custom_jvp`, do not match the function.

## Why it matters
A tangent or a cotangent has the structure and the shapes of its primal. A forward rule returns `(output,
residuals)`, and a backward rule a tuple with one entry for each differentiable argument, even if there is
only one.

## Example
```python
@jax.custom_vjp
def clip_gradient(x):
    return x

clip_gradient.defvjp(lambda x: (x, None), lambda _, g: jnp.clip(g, -1, 1))

jax.grad(clip_gradient)(2.0)
```

## Instead
Return `(cotangent,)` for one argument, and `None` for an argument that has no gradient.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.type_faults import verdict_on
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import TypeFault

RULE = Rule("JAX357", "derivative-rule-mismatch", "error", __doc__)


def check(event: TypeFault) -> Verdict | None:
    return verdict_on(event, "derivative rule")
