"""Turning what stops the analysis of some code into an event, so that the rest is still checked."""

from __future__ import annotations

from jaxlint.analysis.machine.events import BudgetExhausted, Event, InternalError
from jaxlint.analysis.machine.frame import BudgetError
from jaxlint.analysis.values.sites import Site
from jaxlint.source.errors import short_traceback


def stopped_by(error: Exception, site: Site) -> Event:
    if isinstance(error, BudgetError):
        return BudgetExhausted(site, "it takes too many steps")
    if isinstance(error, RecursionError):
        return BudgetExhausted(site, "it nests too deeply")
    return InternalError(site, f"{type(error).__name__}: {error}", short_traceback(error))
