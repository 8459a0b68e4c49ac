"""Part of a file was not analysed to the end.

## Why it matters
Each function is analysed within a budget of steps and of nesting, so that no input can make jaxlint hang.
Faults in what was cut short may be missed, and that must not pass for a clean result. An internal error in
jaxlint is reported under this code too.

## Example
```python
def generated(x):
    ...  # hundreds of thousands of statements, or of distinct calls
```

## Instead
Exclude generated code, or split the function. If ordinary code is reported, that is a bug in jaxlint.
"""

from __future__ import annotations

from jaxlint.analysis.machine.events import BudgetExhausted, InternalError
from jaxlint.rules.base import Rule
from jaxlint.rules.verdict import Verdict

RULE = Rule("JAX003", "analysis-incomplete", "error", __doc__)


def check(event: BudgetExhausted | InternalError) -> Verdict:
    if isinstance(event, InternalError):
        return Verdict(
            f"an internal error stopped the check of `{event.site.text}` ({event.cause})",
            "report this bug in jaxlint, with the file; the rest of the file was checked",
        )
    return Verdict(
        f"the analysis of this code was cut short: {event.reason}",
        "split it up, or exclude the file if it is generated",
    )
