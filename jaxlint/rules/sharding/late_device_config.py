"""A start-up setting is made after JAX has started its devices.

## Why it matters
`XLA_FLAGS`, `CUDA_VISIBLE_DEVICES` and the like are read once, at the first computation. Later, an
environment variable is silently ignored and a call raises.

## Example
```python
grid = jnp.linspace(0, 1, 8)
os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=8"
```

## Instead
Move the setting above the first array and the first `jax.devices()`.

## Limits
The first computation must be in the same function or, in a whole program, at import.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import DeviceConfigSet

RULE = Rule("JAX704", "late-device-config", "error", __doc__)


def check(event: DeviceConfigSet) -> Verdict:
    return Verdict(
        f"`{event.setting}` comes too late: JAX has already started its devices",
        "move it above the first use of JAX",
        ((event.first_use, "this starts the devices"),),
    )
