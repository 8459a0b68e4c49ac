"""An input or output is not sharded as a budget file or an assertion declares.

## Why it matters
On an Auto mesh the compiler chooses the sharding of each result. A distant edit can change that choice,
and the next program then reshards, recompiles or runs out of memory.

## Example
```python
report = verify(step, state, batch)
report.assert_sharding("result['params']*", P("data", "model"))
```

## Instead
Pin the sharding with `out_shardings` or `jax.lax.with_sharding_constraint`, or declare the new one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import RuntimeVerdict

if TYPE_CHECKING:
    from jaxlint.runtime.events import ShardingsDeclared

RULE = Rule("JAX905", "sharding-mismatch", "error", __doc__)


def check(event: ShardingsDeclared) -> RuntimeVerdict | None:
    program, declared = event.program, event.declared
    wrong = [(array, sharding) for array, sharding in declared if not array.has_sharding(sharding)]
    if not wrong:
        return None
    array, sharding = max(wrong, key=lambda pair: pair[0].bytes)
    message = f"{array} of `{program.name}` has the sharding {array.sharding}, but {sharding} is declared"
    if len(wrong) > 1:
        message += f"; {len(wrong) - 1} more differ"
    remedy = "pin it with out_shardings or jax.lax.with_sharding_constraint, or declare the new sharding"
    return RuntimeVerdict(program.place, message, remedy)
