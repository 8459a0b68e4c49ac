"""What git ignores."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from jaxlint.project.patterns import Patterns

# A line up to its trailing spaces, which count only if a backslash escapes them.
_TRIMMED = re.compile(r"(?: *+(?:\\.?|[^ ]))*+", re.DOTALL)
# A hook's environment would point git at another repository than the one that is asked about.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class _Repository:
    def __init__(self, top: Path) -> None:
        self._top = top

    def excludes(self) -> tuple[Patterns, ...]:
        """Its `info/exclude`. A worktree or a submodule has a file that points to the real `.git`."""
        folder = self._top / ".git"
        if pointer := _content(folder).removeprefix(b"gitdir:").strip():
            folder = self._top / os.fsdecode(pointer)
            folder /= os.fsdecode(_content(folder / "commondir").strip())
        return _read_patterns(self._top, folder / "info" / "exclude")

    @cached_property
    def tracked_though_matched(self) -> frozenset[str]:
        """The files that are committed in spite of a pattern, and their folders. None if git cannot say."""
        import subprocess

        # A repository's own settings could name a program as its file-system monitor.
        git = ["git", "-c", "core.fsmonitor=", "-C", str(self._top)]
        command = [*git, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]
        environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
        try:
            listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
        except OSError:
            return frozenset()
        files = [Path(os.fsdecode(name)) for name in listing.stdout.split(b"\0") if name]
        return frozenset(str(self._top / path) for path in {p for f in files for p in (f, *f.parents)})


@dataclass(frozen=True, slots=True)
class Ignored:
    """The patterns that hold in one folder."""

    repository: _Repository | None = None
    # The nearest file's come first.
    patterns: tuple[Patterns, ...] = ()
    # Whether a pattern matches this folder or one above, so that no `!` can take anything back.
    is_wholly_matched: bool = False

    @classmethod
    def around(cls, top: Path) -> Ignored:
        """What the folders above `top` ignore. Nothing, if that is `top` itself: the user asked for it."""
        folder = next((above for above in top.parents if os.path.exists(above / ".git")), None)
        if folder is None:
            return cls()
        ignored = cls().entering(folder, (".git",))
        for name in top.relative_to(folder).parts:
            ignored = ignored.entering(folder, (".gitignore",))
            folder /= name
            if ignored.matches(str(folder), True):
                return cls(ignored.repository)
        return ignored

    def entering(self, folder: Path, names: Container[str]) -> Ignored:
        """What is ignored in a subfolder that holds `names`."""
        ignored = self
        if ".git" in names:
            repository = _Repository(folder)
            ignored = Ignored(repository, repository.excludes())
        if ".gitignore" in names and not os.path.islink(file := folder / ".gitignore"):
            ignored = replace(ignored, patterns=_read_patterns(folder, file) + ignored.patterns)
        return ignored

    def everything(self) -> Ignored:
        return replace(self, is_wholly_matched=True)

    def matches(self, path: str, is_folder: bool) -> bool:
        spelling = _bytewise(path)
        verdicts = (patterns.verdict(spelling, is_folder) for patterns in self.patterns)
        return self.is_wholly_matched or next((verdict for verdict in verdicts if verdict is not None), False)

    def is_tracked(self, matched_path: str) -> bool:
        """Patterns have no effect on a file that git tracks. A folder is tracked if a file in it is."""
        return self.repository is not None and matched_path in self.repository.tracked_though_matched


def _bytewise(path: str | Path) -> str:
    """One character for each byte, since git matches bytes and decodes nothing."""
    return os.fsencode(path).decode("latin-1")


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""


def _read_patterns(folder: Path, file: Path) -> tuple[Patterns, ...]:
    text = _content(file).removeprefix(codecs.BOM_UTF8).decode("latin-1")
    lines = (line.removesuffix("\r").partition("\0")[0] for line in text.split("\n") if line[:1] != "#")
    patterns = [found[0] for line in lines if (found := _TRIMMED.match(line)) and found[0]]
    return (Patterns(Path(_bytewise(folder)), patterns, strict=True),) if patterns else ()
