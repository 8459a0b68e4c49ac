"""The code assumes a number of devices.

## Why it matters
It fails on any machine that has another number, such as a laptop or a CI runner.

## Example
```python
mesh = jax.make_mesh((8,), ("data",))
```

## Instead
Derive the sizes from `jax.device_count()`.

## Limits
Opt-in, since a script may well be written for one machine.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import DeviceCountAssumed

RULE = Rule("JAX705", "hard-coded-devices", "warning", __doc__, opt_in=True)


def check(event: DeviceCountAssumed) -> Verdict:
    return Verdict(
        f"this needs a machine with {event.devices} devices", "derive the layout from `jax.device_count()`"
    )
