"""Phrases that the key rules share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.rules.verdict import callee_text

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import KeyReused, KeyUse
    from jaxlint.rules.verdict import Place

_VERBS = {
    "draw": "consumed",
    "split": "split",
    "fold": "folded",
    "pass": "passed on",
    "stream": "given as a stream of keys",
    "init": "used to initialise",
}


def consumed(use: KeyUse) -> str:
    """What happens to the key, and in which call: "consumed by `normal`", "passed to `env.step`"."""
    callee = f"`{callee_text(use.site)}`"
    if use.how in ("pass", "stream", "init"):
        inner = f"`{callee_text(use.innermost)}`"
        return f"passed to {callee}" if use.innermost == use.site else f"passed through {callee} to {inner}"
    if use.innermost != use.site:
        return f"{_VERBS[use.how]} inside {callee}"
    return f"{_VERBS[use.how]} by {callee}"


def assumed_of(*uses: KeyUse) -> str:
    """What is assumed of the callees that are out of sight, if there are any."""
    unseen = list(dict.fromkeys(f"`{callee_text(use.innermost)}`" for use in uses if use.how == "pass"))
    if not unseen:
        return ""
    verb = "is out of sight, uses" if len(unseen) == 1 else "are out of sight, use"
    return f"{' and '.join(unseen)}, which {verb} the key"


def use_places(use: KeyUse, when: str = "") -> tuple[Place, ...]:
    verb = _VERBS[use.how]
    if use.innermost == use.site:
        return ((use.site, f"`{use.key}` is {when}{verb} here"),)
    return (use.site, f"`{use.key}` is {when}used here"), (
        use.innermost,
        f"it is {verb} here, as `{use.inner_key}`",
    )


def both_uses(event: KeyReused) -> str:
    first, second = consumed(event.first), consumed(event.second)
    if event.first.site == event.second.site:
        return f"{second} twice" if first == second else f"{first} and {second}"
    alias = "" if event.first.key == event.second.key else f" (as `{event.first.key}`)"
    return f"{second} twice" if first == second and not alias else f"{second} after it was {first}{alias}"


def or_use_spare(remedy: str, spare: str) -> str:
    return (
        f"`{spare}` is a fresh subkey that nothing reads: one of the uses was probably meant to get it"
        if spare
        else remedy
    )
