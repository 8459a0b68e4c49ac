"""From the paths that the user names to the files that are checked."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jaxlint.project.config import ConfigFinder, user_patterns
from jaxlint.project.gitignore import Ignored
from jaxlint.source.disk import absolute
from jaxlint.source.errors import UsageError

_SUFFIXES = (".py", ".ipynb")
# Skipped unless the folder is a package: a project may well have a module named `build`.
_BUILD_FOLDERS = frozenset({"build", "_build", "dist", "venv"})
_TOOL_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".jj", ".direnv", ".eggs", ".nox", ".pixi", ".tox", ".venv"),
        *(".ipynb_checkpoints", ".jaxlint_cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
        *("__MACOSX", "__pycache__", "__pypackages__", "node_modules", "site-packages"),
    }
)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


class FileFinder:
    def __init__(self, configs: ConfigFinder, exclude: Sequence[str] = ()) -> None:
        self._configs = configs
        self._exclude = user_patterns(Path.cwd(), exclude) if exclude else None

    def find(self, paths: Iterable[str | os.PathLike[str]], force_exclude: bool) -> list[Path]:
        """The files to check, each once, in order. A folder that cannot be listed is returned like a file."""
        found: set[Path] = set()
        for given in paths:
            path = absolute(given)
            if not os.path.lexists(given):
                raise UsageError(f"no such file or folder: {os.fspath(given)}")
            if force_exclude and self.is_excluded(path):
                continue
            found.update(self._walk(path) if os.path.isdir(path) else [path])
        return sorted(found, key=lambda path: path.parts)

    def is_excluded(self, path: Path) -> bool:
        """Whether `exclude` or the usual excludes cover a path."""
        config = self._configs.for_folder(path.parent)
        if any(p and p.covers(path, os.path.isdir(path)) for p in (config.exclude, self._exclude)):
            return True
        root = config.root or Path.cwd()
        return any(
            _is_usually_excluded(str(above)) for above in (path, *path.parents) if root in above.parents
        )

    def _walk(self, top: Path) -> Iterator[Path]:
        """Links to folders are not followed, as in git, so there are no loops."""
        pending = [(top, Ignored.around(top))]
        while pending:
            folder, ignored = pending.pop()
            try:
                with os.scandir(folder) as scan:
                    entries = {entry.name: entry for entry in scan}
            except OSError:
                yield folder
                continue
            if folder != top and not _ENVIRONMENT_MARKERS.isdisjoint(entries):
                continue
            ignored = ignored.entering(folder, entries)
            excludes = [p for p in (self._configs.for_folder(folder).exclude, self._exclude) if p]
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if not (not _is_usually_excluded(entry.path) if is_folder else _is_source_name(name)):
                    continue
                if any(patterns.verdict(entry.path, is_folder) for patterns in excludes):
                    continue
                matched = ignored.matches(entry.path, is_folder)
                if matched and not ignored.is_tracked(entry.path):
                    continue
                if is_folder:
                    pending.append((folder / name, ignored.everything() if matched else ignored))
                else:
                    yield folder / name


def _is_source_name(name: str) -> bool:
    """`._` files are macOS's metadata and `.#` files are Emacs's locks."""
    return name.endswith(_SUFFIXES) and not name.startswith(("._", ".#"))


def _is_usually_excluded(folder: str) -> bool:
    name = os.path.basename(folder)
    if name in _BUILD_FOLDERS:
        return not os.path.exists(os.path.join(folder, "__init__.py"))
    return name in _TOOL_FOLDERS
