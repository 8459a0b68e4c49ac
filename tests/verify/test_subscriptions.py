"""The type of the parameter of `check` subscribes a rule, static or runtime, to its events."""

import subprocess
import sys
from types import ModuleType

import pytest

from jaxlint.rules.catalogue import all_rules
from jaxlint.rules.subscriptions import RUNTIME_FAMILIES, runtime_subscribers, subscribers
from jaxlint.runtime import events
from jaxlint.runtime.events import Recompiled, TraceFailed

POSTPONED = "from __future__ import annotations"


def subscribed(parameter, header=POSTPONED):
    rule = ModuleType("rule")
    exec(f"{header}\nRULE = None\ndef check({parameter}): ...", vars(rule))
    return set(subscribers([rule], events))


@pytest.mark.parametrize(
    ("annotation", "header", "expected"),
    [
        ("Recompiled", POSTPONED, {Recompiled}),
        ("events.Recompiled", POSTPONED, {Recompiled}),
        ("jaxlint.runtime.events.Recompiled", POSTPONED, {Recompiled}),
        ("Recompiled | events.TraceFailed", POSTPONED, {Recompiled, TraceFailed}),
        ("Again", "from jaxlint.runtime.events import Recompiled as Again", {Recompiled}),
    ],
)
def test_any_spelling_of_a_class_subscribes(annotation, header, expected):
    assert subscribed(f"event: {annotation}", header) == expected


@pytest.mark.parametrize(
    "parameter",
    ["event", "event: Typo", "event: events.Typo", "event: Event", "event: int", "event: Recompiled | None"],
)
def test_a_check_that_could_never_fire_is_an_error(parameter):
    with pytest.raises(TypeError, match=r"rule\.check must take `event`"):
        subscribed(parameter)


def test_every_runtime_event_has_a_rule_and_every_runtime_rule_an_event():
    table = runtime_subscribers()
    kinds = {kind for kind in vars(events).values() if events.Event in getattr(kind, "__bases__", ())}
    assert set(table) == kinds
    heard = {rule for checks in table.values() for rule, _ in checks}
    assert heard == {rule for rule in all_rules() if rule.family in RUNTIME_FAMILIES}


def test_listing_the_rules_loads_neither_the_interpreter_nor_the_verifier():
    script = "import sys; from jaxlint.rules.catalogue import all_rules; all_rules(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"jax", "jaxlint.runtime", "jaxlint.analysis.interpreter"} & set(loaded.stdout.split())
