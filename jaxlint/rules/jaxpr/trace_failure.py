"""Tracing the function raised an error.

## Why it matters
The program cannot be compiled. The finding stands at the last line of your own code that ran, wherever
dynamic dispatch led, and quotes the error.

## Example
```python
@jax.jit
def clip(x):
    return LIMITERS["python"](x)  # calls max(x, 0.0)
```

## Instead
Mend what the error names: here, use `jnp.maximum`.

## Limits
Under `jaxlint run` and pytest, an error that the program catches is not reported, and neither is one
that your own `raise` or `assert` makes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import RuntimeVerdict

if TYPE_CHECKING:
    from jaxlint.runtime.events import TraceFailed

RULE = Rule("JAX801", "trace-failure", "error", __doc__)

_REMEDIES = {
    "TracerBoolConversionError": "use jnp.where or jax.lax.cond, or make the argument static",
    "TracerArrayConversionError": "use jax.numpy on traced values, and index only JAX arrays by them",
    "TracerIntegerConversionError": "make the argument static, or use jax.lax.fori_loop or a JAX array",
    "ConcretizationTypeError": "keep the value in JAX operations, or make the argument static",
    "NonConcreteBooleanIndexError": "keep the shape fixed: use jnp.where(mask, x, fill)",
    "KeyReuseError": "split the key, and use each part once",
}


def check(event: TraceFailed) -> RuntimeVerdict:
    return RuntimeVerdict(
        event.place,
        f"tracing fails with {event.kind}: {event.summary}",
        _REMEDIES.get(event.kind, "check the shapes, dtypes and shardings that reach this line"),
        [(caller, "called from here") for caller in event.callers],
    )
