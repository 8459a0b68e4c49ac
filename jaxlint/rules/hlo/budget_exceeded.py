"""A program communicates, allocates or compiles more than its budget allows.

## Why it matters
A sharding regression changes no result, so no test notices it. A budget that is kept with the code turns
it into a failed check that names the line.

## Example
```sh
jaxlint run --devices 8 --write-budget budget.json train.py
# ... a sharding constraint is removed ...
jaxlint run --devices 8 --budget budget.json train.py
```

## Instead
Undo the change at the line shown. If the cost is meant, write the budget again and commit the difference.

## Limits
The figures are the compiler's, for one backend and one version of JAX. Memory may grow by 5% unreported.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.base import Rule
from jaxlint.sizes import byte_size

if TYPE_CHECKING:
    from collections.abc import Sequence

    from jaxlint.findings import Finding
    from jaxlint.verify.program import Collective, Program

RULE = Rule("JAX904", "budget-exceeded", "error", __doc__)

_REMEDY = "undo the change or, if the cost is meant, raise the budget"
_MAX_NOTES = 5


def communication(
    program: Program, kind: str, allowed: int, used: int, culprits: Sequence[Collective]
) -> Finding:
    """`culprits` are the collectives that are new or more frequent, the costliest first."""
    first = culprits[0]
    message = (
        f"{kind} in `{program.name}` takes {_size(used, allowed)} per device and call, "
        f"over its budget of {_size(allowed, used)}; here, {_cost(first)}"
    )
    notes = [(other.place, f"also {_cost(other)}") for other in culprits[1:_MAX_NOTES]]
    return first.place.finding(RULE, message, _REMEDY, [*notes, (program.place, f"in `{program.name}`")])


def memory(program: Program, allowed: int, used: int) -> Finding:
    sizes = f"{_size(used, allowed)} per device, over its budget of {_size(allowed, used)}"
    return program.place.finding(RULE, f"`{program.name}` needs {sizes}", _REMEDY)


def compilations(program: Program, allowed: int, used: int) -> Finding:
    message = f"`{program.name}` was compiled {used} times, over its budget of {allowed}"
    return program.place.finding(RULE, ": ".join([message, *program.recompiled_for[:1]]), _REMEDY)


def _cost(collective: Collective) -> str:
    times = "?" if collective.executions is None else collective.executions
    shape = collective.shape if len(collective.shape) <= 60 else f"{collective.shape[:56]}...)"
    return f"{collective.op} of {shape}, {byte_size(collective.bytes_per_device)} x {times}"


def _size(count: int, compared_with: int) -> str:
    return f"{count:,} B" if byte_size(count) == byte_size(compared_with) else byte_size(count)
