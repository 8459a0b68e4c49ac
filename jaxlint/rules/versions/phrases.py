"""What the rules of this family say alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxlint.analysis.machine.events import ApiChange

_TITLES = {"jax": "JAX", "flax": "Flax", "optax": "Optax"}


def release(change: ApiChange) -> str:
    return f"{_TITLES[change.name.partition('.')[0]]} {change.release}"


def assumption(change: ApiChange) -> str:
    return "the project, which pins no release, runs on the newest" if change.is_assumed else ""


def remedy(change: ApiChange) -> str:
    if change.replacement:
        return f"use `{change.replacement}`"
    return (
        change.advice or f"see the changelog of {release(change)} for its successor, or pin an older release"
    )
