"""Checks the programs that JAX traces and compiles: `jaxlint.runtime` observes, and the rules judge.

jax is imported on first use.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jaxlint.project.checker import Checker
from jaxlint.runtime.program import Array, Collective, Memory, Program
from jaxlint.runtime.startup import require_jax
from jaxlint.verify.report import Report, judged, selected

__all__ = ["Array", "Collective", "Memory", "Program", "Report", "Verifier", "verify"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Verifier:
    """`verify` with other settings, which it cannot take itself: its keywords go to the function."""

    # Whether to trace a second time, for JAX803. That repeats the function's Python side effects.
    retrace: bool = True

    def verify(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
        require_jax()
        from jaxlint.runtime.abstract_call import observe_call

        return selected(judged(observe_call(function, args, kwargs, self.retrace)), Checker())


def verify(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
    """Trace and compile `function(*args, **kwargs)`, without executing it or allocating its arrays.

    The function may be plain or made by `jax.jit`, `nnx.jit` or `eqx.filter_jit`. In place of any array, an
    argument may hold a `jax.ShapeDtypeStruct`, with a sharding. An error while tracing becomes a finding;
    arguments that do not fit the function's signature raise `TypeError`.
    """
    return Verifier().verify(function, *args, **kwargs)
