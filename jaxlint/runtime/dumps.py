"""Gets XLA's module as it is just after partitioning: with its collectives, but not yet fused or widened."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

import jax
from jax.experimental.compilation_cache import compilation_cache


def dump_options(folder: Path) -> dict[str, str | bool]:
    """Compiler options that change nothing in the executable."""
    return {
        "xla_dump_to": str(folder),
        "xla_dump_hlo_pass_re": "spmd-partitioning",
        "xla_dump_hlo_as_text": True,
    }


def take_partitioned(folder: Path) -> str | None:
    """Read the dump, if the compiler wrote one, and empty the folder."""
    dumps = folder.glob("*after_spmd-partitioning*.txt")
    largest = max(dumps, key=lambda path: path.stat().st_size, default=None)
    text = largest.read_text(encoding="utf-8", errors="replace") if largest else None
    for path in folder.glob("module_*"):
        with contextlib.suppress(OSError):
            path.unlink()
    return text


@contextlib.contextmanager
def without_persistent_cache() -> Iterator[None]:
    """A hit in JAX's on-disk cache writes no dump, and has the line numbers of older source."""
    was_enabled = jax.config.values["jax_enable_compilation_cache"]
    _enable_cache(False)
    try:
        yield
    finally:
        _enable_cache(was_enabled)


def _enable_cache(enabled: bool) -> None:
    jax.config.update("jax_enable_compilation_cache", enabled)  # type: ignore[no-untyped-call]
    compilation_cache.reset_cache()
