"""Traces a function again, to see whether it gives the same program."""

from __future__ import annotations

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax

from jaxlint.runtime.isolation import Generators, fingerprint
from jaxlint.runtime.jaxprs.fingerprints import Difference, first_difference
from jaxlint.runtime.jaxprs.walk import Jaxpr
from jaxlint.runtime.places import Place, is_users

# A coin that the host flips while tracing can fall the same way several times.
_TRIES_AFTER_A_DRAW = 6
_MAX_DRAWS = 3
_serials = itertools.count(1)


@dataclass(frozen=True, slots=True)
class Instability:
    difference: Difference
    # The user's lines during which a generator of the host's advanced.
    draws: tuple[Place, ...]


@functools.cache
def cache_context() -> Any:
    """A new part of JAX's cache keys. Making it invalidates the caches, so the hooks make it at once."""
    return jax.make_user_context(0)  # type: ignore[no-untyped-call]


def past_caches() -> AbstractContextManager[None]:
    """A context in which JAX traces everything anew, even nested functions. The user's cache entries stay."""
    context: AbstractContextManager[None] = cache_context()(next(_serials))
    return context


def find_instability(
    original: Jaxpr, trace: Callable[[], Jaxpr], generators: Generators
) -> Instability | None:
    """Compares two new traces, since the original may differ merely by state that was set up after it.

    Raises what `trace` raises.
    """
    generators.restore()
    with past_caches():
        second = trace()
    drawn_from = generators.advanced()
    if not drawn_from and first_difference(original, second) is None:
        return None
    for _ in range(_TRIES_AFTER_A_DRAW if drawn_from else 1):
        with past_caches(), _watching(drawn_from) as draws:
            third = trace()
        if difference := first_difference(second, third):
            return Instability(difference, tuple(draws)[:_MAX_DRAWS])
    return None


@contextlib.contextmanager
def _watching(generators: Sequence[Any]) -> Iterator[dict[Place, None]]:
    draws: dict[Place, None] = {}
    states = list(map(fingerprint, generators))
    running: tuple[str, int] | None = None

    def step(frame: FrameType, event: str, _: object) -> Any:
        nonlocal states, running
        if not is_users(frame.f_code.co_filename):
            return None
        before, states = states, list(map(fingerprint, generators))
        if running and before != states:
            draws[Place.of_line(*running)] = None
        current: FrameType | None = frame.f_back if event == "return" else frame
        while current is not None and not is_users(current.f_code.co_filename):
            current = current.f_back
        running = (current.f_code.co_filename, current.f_lineno) if current else None
        return step

    previous = sys.gettrace()
    sys.settrace(step if generators else previous)
    try:
        yield draws
    finally:
        sys.settrace(previous)
