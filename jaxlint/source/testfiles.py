"""Which files count as tests."""

from __future__ import annotations

from pathlib import Path

_FOLDERS = frozenset({"test", "tests"})


def is_test_file(path: Path, root: Path | None) -> bool:
    """`root` is the project's top folder, if there is one: folders above it do not count."""
    stem = path.stem
    if stem.startswith("test_") or stem.endswith(("_test", "_tests")) or stem in ("conftest", "tests"):
        return True
    folders = path.parent.relative_to(root).parts if root else (path.parent.name,)
    return not _FOLDERS.isdisjoint(folders)
