"""`jaxlint check --fix` and `--diff`."""

from __future__ import annotations

import difflib
import io
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxlint.api import Checker, Finding, Options, Report, UsageError
from jaxlint.fixes import FIXABLE, count_fixes, fix_content
from jaxlint.frontends.cli.reporting import tell
from jaxlint.report.concise import concise_line
from jaxlint.report.text import printable
from jaxlint.rules.tool.unreadable_file import RULE as UNREADABLE_FILE
from jaxlint.source.disk import read_source_bytes, relative, write_atomically
from jaxlint.source.text import UnreadableSourceError


class _Change(NamedTuple):
    path: Path
    before: bytes
    after: bytes
    fixed: int
    # How many more `--unsafe-fixes` would make.
    withheld: int


class FixSummary(NamedTuple):
    changed: bool
    # Whether a file could not be rewritten.
    failed: bool
    remarks: Sequence[str]


def apply_fixes(report: Report, options: Options, unsafe: bool) -> FixSummary:
    """Rewrite the files. One that cannot be rewritten is named, and does not stop the others."""
    checker = Checker(options)
    made = []
    failed = False
    for path in _fixable_files(report):
        try:
            change = _change(checker, path, _read(path), unsafe)
            if change.fixed:
                _write(change)
                checker.update(path)
            made.append(change)
        except UsageError as error:
            tell(f"error: {error}")
            failed = True
    return FixSummary(any(change.fixed for change in made), failed, _remarks(made, "fixed"))


def print_fixes(report: Report, options: Options, contents: Mapping[Path, bytes], unsafe: bool) -> int:
    """Print a patch for `git apply`. The exit status is 1 if there is one, or a file could not be read."""
    checker = Checker(options)
    changes = [
        _change(checker, path, contents.get(path) or _read(path), unsafe) for path in _fixable_files(report)
    ]
    for line in (line for change in changes for line in _patch(change)):
        if sys.stdout.isatty():
            print(printable(line.decode(errors="replace").rstrip("\r\n").expandtabs()))
        else:
            sys.stdout.buffer.write(line)
    unreadable = [finding for finding in report.findings if finding.code == UNREADABLE_FILE.code]
    for finding in unreadable:
        tell(concise_line(finding))
    tell("; ".join(_remarks(changes, "would be fixed")))
    return int(bool(unreadable) or any(change.fixed for change in changes))


def _fixable_files(report: Report) -> list[Path]:
    return list(dict.fromkeys(finding.path for finding in report.findings if finding.code in FIXABLE))


def _change(checker: Checker, path: Path, before: bytes, unsafe: bool) -> _Change:
    def check(content: bytes) -> Sequence[Finding]:
        return checker.check(path, content).findings

    after, fixed = fix_content(path, before, check, unsafe)
    return _Change(path, before, after, fixed, 0 if unsafe else count_fixes(path, after, check(after))[1])


def _read(path: Path) -> bytes:
    try:
        return read_source_bytes(path)
    except UnreadableSourceError as error:
        raise UsageError(f"cannot fix {relative(path)}: {error}") from error


def _write(change: _Change) -> None:
    # The content is compared first, so that a file that was removed is not called read-only.
    if _read(change.path) != change.before:
        raise UsageError(f"cannot fix {relative(change.path)}: it was edited meanwhile")
    # Replacing a file needs no permission on the file itself.
    if not (os.access(change.path, os.W_OK) and change.path.stat().st_mode & 0o222):
        raise UsageError(f"cannot fix {relative(change.path)}: it is read-only")
    write_atomically(change.path, change.after, expected=change.before)


def _patch(change: _Change) -> Iterator[bytes]:
    name = os.fsencode(relative(change.path))
    before, after = (io.BytesIO(content).readlines() for content in (change.before, change.after))
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, b"a/" + name, b"b/" + name):
        yield line if line.endswith(b"\n") else line + b"\n"
        if not line.endswith(b"\n"):
            yield b"\\ No newline at end of file\n"


def _remarks(changes: Sequence[_Change], verb: str) -> list[str]:
    remarks = [f"{sum(change.fixed for change in changes):,} {verb}"]
    if withheld := sum(change.withheld for change in changes):
        remarks.append(f"{withheld:,} more with --unsafe-fixes")
    return remarks
