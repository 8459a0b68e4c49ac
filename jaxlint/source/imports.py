"""Finding first-party modules from the place of the file that imports them. Nothing is imported."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_INSTALLED = ("site-packages", "dist-packages")


class Location(NamedTuple):
    """A module has a file, a namespace package a folder, and a regular package both."""

    file: Path | None
    folder: Path | None


class Lookup(NamedTuple):
    location: Location | None
    # The paths whose existence decided it.
    probed: frozenset[Path]


class ImportResolver:
    """Remembers what it saw on disk until `forget` is called."""

    def __init__(self, source_roots: tuple[Path, ...]) -> None:
        self._source_roots = source_roots
        self._children: dict[tuple[Path, str], Lookup] = {}
        self._tops: dict[tuple[Path, str], Lookup] = {}
        self._roots: dict[Path, tuple[Path, list[Path], frozenset[Path]]] = {}
        self._projects: dict[Path, Path | None] = {}
        self._paths: dict[tuple[Path, str], Path] = {}

    def forget(self) -> None:
        self._children.clear()
        self._tops.clear()
        self._roots.clear()
        self._projects.clear()

    def child(self, folder: Path, name: str) -> Lookup:
        """The module or package `name` in `folder`."""
        found = self._children.get((folder, name))
        if found is None:
            package, file = self._inside(folder, name), self._inside(folder, f"{name}.py")
            location, probed = None, [package, file]
            if os.path.isdir(package):
                probed.append(self._inside(package, "__init__.py"))
                location = Location(probed[-1] if os.path.isfile(probed[-1]) else None, package)
            if (location is None or location.file is None) and os.path.isfile(file):
                location = Location(file, None)
            found = self._children[folder, name] = Lookup(location, frozenset(probed))
        return found

    def top_level(self, importer: Path, name: str) -> Lookup:
        """What `import name` finds for a file in the folder `importer`."""
        found = self._tops.get((importer, name))
        if found is None:
            # What decided the search path is among the importer's own dependencies.
            top, roots, _ = self._search_path(importer)
            probed: set[Path] = set()
            # The outermost package, or a folder above it that is a namespace package.
            folders = (importer, *importer.parents) if name in importer.parts else ()
            own = [
                folder.parent
                for folder in folders
                if folder.name == name and top.is_relative_to(folder.parent)
            ]
            location = None
            for root in (*roots, *own[:1]):
                if root.name in _INSTALLED and root not in own:
                    continue
                lookup = self.child(root, name)
                probed |= lookup.probed
                if lookup.location is not None and (location is None or lookup.location.file is not None):
                    location = lookup.location
                    if location.file is not None:
                        break
            if location is None and importer not in roots:
                # A script inside a package still finds the modules beside it.
                lookup = self.child(importer, name)
                probed |= lookup.probed
                location = lookup.location if lookup.location and lookup.location.folder is None else None
            found = self._tops[importer, name] = Lookup(location, frozenset(probed))
        return found

    def relative(self, importer: Path, level: int) -> Lookup:
        """The package that `level` dots name."""
        folder = (
            importer if level == 1 else (importer, *importer.parents)[min(level - 1, len(importer.parents))]
        )
        marker = self._inside(folder, "__init__.py")
        return Lookup(Location(marker if os.path.isfile(marker) else None, folder), frozenset((marker,)))

    def module_name(self, file: Path) -> tuple[str, frozenset[Path]]:
        """The dotted name of a file, and the paths that decided it."""
        top, _, probed = self._search_path(file.parent)
        parts = (*file.parent.parts[len(top.parts) :], file.stem)
        return ".".join(parts[:-1] if file.stem == "__init__" else parts), probed

    def project_root(self, folder: Path) -> Path | None:
        if folder not in self._projects:
            is_root = any(os.path.exists(self._inside(folder, marker)) for marker in _PROJECT_MARKERS)
            above = None if is_root or folder == folder.parent else self.project_root(folder.parent)
            self._projects[folder] = folder if is_root else above
        return self._projects[folder]

    def _inside(self, folder: Path, name: str) -> Path:
        """One object for each path, since sets compare the same object much faster."""
        path = self._paths.get((folder, name))
        if path is None:
            path = self._paths[folder, name] = folder / name
        return path

    def _search_path(self, folder: Path) -> tuple[Path, list[Path], frozenset[Path]]:
        """The folder that holds the outermost package, and where absolute imports are looked up."""
        found = self._roots.get(folder)
        if found is None:
            top, probed, gap = folder, [], 0
            # One folder without `__init__.py` may lie inside a package.
            for ancestor in (folder, *folder.parents):
                probed.append(self._inside(ancestor, "__init__.py"))
                top, gap = (ancestor.parent, 0) if os.path.isfile(probed[-1]) else (top, gap + 1)
                if gap > 1:
                    break
            roots = (
                [top, *self._source_roots]
                if os.path.isfile(probed[0])
                else [folder, top, *self._source_roots]
            )
            for ancestor in (top, *top.parents):
                if ancestor.name in _INSTALLED:
                    break
                markers = [self._inside(ancestor, marker) for marker in _PROJECT_MARKERS]
                probed += markers
                if any(map(os.path.exists, markers)):
                    roots += [ancestor, ancestor / "src"]
                    break
            found = self._roots[folder] = top, list(dict.fromkeys(roots)), frozenset(probed)
        return found
