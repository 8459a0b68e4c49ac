"""Which static rules hear of which events: each `check` names its event as its parameter's type."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from jaxlint.rules.base import Rule
from jaxlint.rules.catalogue import rule_modules
from jaxlint.rules.verdict import Verdict

Check = Callable[[Any], Verdict | None]


@cache
def subscribers() -> dict[str, list[tuple[Rule, Check]]]:
    """By the name of the event's class."""
    table: dict[str, list[tuple[Rule, Check]]] = {}
    for module in rule_modules():
        check = getattr(module, "check", None)
        if check is not None:
            for event in check.__annotations__["event"].split(" | "):
                table.setdefault(event, []).append((module.RULE, check))
    return table
