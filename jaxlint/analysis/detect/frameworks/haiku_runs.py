"""Whether a transformed Haiku function is run in the way that it needs."""

from __future__ import annotations

from jaxlint.analysis.detect.frameworks.needs import unmet
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import FrameworkNeed, TypeFault


def check_run(needs: list[FrameworkNeed], has_state: bool, lacks_key: bool, call: Call) -> None:
    for one in needs:
        if one.kind == "stream" and lacks_key:
            problem = f"the function draws random numbers, but `{call.callee_text}` has no key for it"
            remedy = "pass a key as `rng`, not None, and do not use `hk.without_apply_rng`"
            unmet(one, "missing rng", problem, remedy, call)
        elif one.kind == "write" and not has_state:
            problem = "the function keeps state, which `hk.transform` does not carry"
            remedy = "use `hk.transform_with_state`, whose `init` and `apply` also return the state"
            unmet(one, "immutable state", problem, remedy, call)


def report_called_pair(call: Call) -> None:
    problem = "what `hk.transform` gives is a pair of functions, and cannot be called"
    remedy = "call its `init` for the parameters, and then its `apply` with them"
    call.emit(TypeFault(call.site, "transformed call", problem, remedy))
