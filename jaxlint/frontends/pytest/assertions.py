"""What the `jaxlint` fixture gives a test."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import jax
from jax.sharding import NamedSharding, PartitionSpec

from jaxlint.rules.runtime_findings import findings_of, is_fault
from jaxlint.runtime.events import Recompiled
from jaxlint.runtime.observer import Observer
from jaxlint.runtime.program import spec_text
from jaxlint.runtime.retrace import past_caches
from jaxlint.runtime.shardings import describe_array, plain_spec
from jaxlint.verify.report import Report, fail_on

__tracebackhide__ = True


class Assertions:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    @property
    def report(self) -> Report:
        """The programs that the test has compiled so far."""
        self._require_working_hooks()
        return Report(programs=self._observer.logbook.programs)

    @contextlib.contextmanager
    def no_recompilation(self) -> Iterator[None]:
        """Fail if the block compiles a function that the test has compiled already, and say why it did."""
        compilations = self._observer.logbook.compilations
        before = len(compilations)
        yield
        self._require_working_hooks()
        repeated = (history for history in compilations[before:] if history.steps)
        fail_on(findings_of(Recompiled(history, is_forbidden=True) for history in repeated))

    def assert_communication(self, at_most: int) -> None:
        """Fail if one call of any program so far moves more than `at_most` bytes per device."""
        self.report.assert_communication(at_most)

    def assert_sharding(self, array: Any, sharding: PartitionSpec | NamedSharding) -> None:
        """Fail unless `array` is sharded so. It is an array, a pytree of them, or a name in the report."""
        if isinstance(array, str):
            self.report.assert_sharding(array, sharding)
            return
        for path, leaf in jax.tree.leaves_with_path(array):
            placed = getattr(leaf, "sharding", None)
            actual = describe_array(f"array{jax.tree_util.keystr(path)}", leaf, placed)
            mesh = tuple(placed.mesh.shape.items()) if isinstance(placed, NamedSharding) else ()
            declared = spec_text(plain_spec(sharding, len(actual.shape), mesh))
            if not actual.has_sharding(declared):
                raise AssertionError(f"JAX905 {actual} has the sharding {actual.sharding}, not {declared}")

    def _require_working_hooks(self) -> None:
        if defect := self._observer.defect():
            raise AssertionError(defect)


@contextlib.contextmanager
def watching(observer: Observer | None) -> Iterator[Assertions]:
    with contextlib.ExitStack() as stack:
        if observer is None:
            observer = Observer(is_fault, retrace=False)
            stack.callback(observer.hooks.remove)
        # Otherwise a program that an earlier test compiled would go unseen, and the order would matter.
        stack.enter_context(past_caches())
        yield Assertions(observer)
