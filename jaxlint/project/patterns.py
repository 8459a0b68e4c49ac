"""Path patterns in the syntax of `.gitignore`, which `exclude` and `per-file-ignores` share."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

_MEMBER = r"\[:[^\]]*:\]|\\.|[^\\]"
# An escape, a bracket expression, or any one character. A `]` that comes first in brackets is a member.
_TOKEN = re.compile(rf"\\.|\[[!^]?+(?:{_MEMBER})(?:(?!\])(?>{_MEMBER}))*+\]|.", re.DOTALL)
_BRACKET_ITEM = re.compile(r"\[:([^\]]*):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NOTHING = "(?!)"
_NameTest = Callable[[str], object]


class _Pattern:
    def __init__(self, text: str) -> None:
        self.negated = text.startswith("!")
        text = text.removeprefix("!")
        self.folders_only = text.endswith("/")
        text = text.removesuffix("/")
        names: list[list[str]] = [[]]
        for token in _TOKEN.findall(text.removeprefix("/")):
            if token in ("/", "\\/"):
                names.append([])
            else:
                names[-1].append(token)
        # None stands for any number of folders.
        self._tests = [None if len(name) > 1 and set(name) == {"*"} else _name_test(name) for name in names]
        if self._tests[-1] is None:
            self._tests.append(_name_test(["*"]))
        if "/" not in text:
            self._tests.insert(0, None)

    def matches(self, names: Sequence[str], is_folder: bool) -> bool:
        last = self._tests[-1]
        if (self.folders_only and not is_folder) or last is None or not last(names[-1]):
            return False
        reached = {0}
        for test in self._tests:
            if test is None:
                reached = set(range(min(reached), len(names)))
            else:
                reached = {at + 1 for at in reached if at < len(names) and test(names[at])}
            if not reached:
                return False
        return len(names) in reached


def _name_test(tokens: list[str]) -> _NameTest:
    if all(len(token) == 1 and token not in "*?[\\" for token in tokens):
        return "".join(tokens).__eq__
    pieces = [""]
    for token in tokens:
        if token == "*":
            pieces.append("")
        else:
            pieces[-1] += _character(token)
    # A piece between two stars takes its first match for good, so that many stars cannot take long.
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    end = f".*{pieces[-1]}" if len(pieces) > 1 else ""
    return re.compile(pieces[0] + middle + end, re.DOTALL).fullmatch


def _character(token: str) -> str:
    """The regular expression for a token that matches one character."""
    if token in ("[", "\\"):  # Git gives up on an unclosed bracket, and on a backslash at the end.
        return _NOTHING
    if not token.startswith("["):
        return "." if token == "?" else re.escape(token[-1])
    negated = token[1] in "!^"
    members = ""
    for item in _BRACKET_ITEM.finditer(token[1 + negated : -1]):
        if item[1] is None:
            low, high = item[2][-1], (item[3] or item[2])[-1]
            members += f"{re.escape(low)}-{re.escape(high)}" if low < high else re.escape(low)
        elif item[1] in _CLASSES:
            members += _CLASSES[item[1]]
        else:
            return _NOTHING
    return f"[^{members}]" if negated else f"[{members}]"


def _as_git_spells_it(pattern: str) -> str:
    negation = "!" if pattern.startswith("!") else ""
    path = re.sub(r"(?<![^/])\.(?=/|$)", "", pattern.removeprefix("!"))
    return negation + re.sub(r"\[(?!.*\])", r"\\[", re.sub("/+", "/", path))


class Patterns:
    """Patterns that are relative to one folder. The last one that matches decides."""

    def __init__(self, root: Path, patterns: Iterable[str], strict: bool = False) -> None:
        """If `strict`, as in git, `./data`, `a//b` and `run[1` match nothing; otherwise they are paths."""
        self._prefix = os.path.join(root, "")
        self._patterns = [_Pattern(text if strict else _as_git_spells_it(text)) for text in patterns][::-1]

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the absolute `path` itself is matched, taken back by a `!` pattern, or (None) neither."""
        if not self._patterns or not path.startswith(self._prefix):
            return None
        names = path[len(self._prefix) :].split(os.sep)
        return next((not p.negated for p in self._patterns if p.matches(names, is_folder)), None)

    def covers(self, path: Path, is_folder: bool = False) -> bool:
        """Whether `path` or a folder above it is matched."""
        return bool(self._patterns) and bool(
            self.verdict(str(path), is_folder)
            or any(self.verdict(str(above), True) for above in path.parents)
        )
