"""A file's bytes with its fixes made. Nothing here reads or writes a file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from jaxlint.findings import Finding
from jaxlint.fixes.edits import Edit, Fix, apply_edits, combine
from jaxlint.fixes.finder import FIXABLE, find_fixes
from jaxlint.fixes.notebook_json import edit_notebook
from jaxlint.source.disk import is_notebook
from jaxlint.source.notebook import Notebook
from jaxlint.source.text import SourceFile, UnreadableSourceError, declared_encoding

# Fixes that overlap, or that bring another fault to light, take a round each.
MAX_ROUNDS = 100


def fix_content(
    path: Path, data: bytes, check: Callable[[bytes], Sequence[Finding]], unsafe: bool
) -> tuple[bytes, int]:
    """Fix what `check` finds until no fix is left. Returns the new content and the number of fixes."""
    count = 0
    for _ in range(MAX_ROUNDS):
        fixes = [fix for fix in _available(path, data, check(data)) if fix.safe or unsafe]
        if not fixes:
            break
        # A fix that cannot be stored in this file must not hold the others back.
        for chosen, edits in map(combine, (fixes, *([fix] for fix in fixes))):
            if (edited := _edited(path, data, edits)) is not None:
                data, count = edited, count + len(chosen)
                break
        else:
            break
    return data, count


def count_fixes(path: Path, data: bytes, findings: Sequence[Finding]) -> tuple[int, int]:
    """How many of the findings in `data` have a safe fix, and how many an unsafe one."""
    safety = [fix.safe for fix in _available(path, data, findings)]
    return safety.count(True), safety.count(False)


def _available(path: Path, data: bytes, findings: Sequence[Finding]) -> list[Fix]:
    if not any(finding.code in FIXABLE for finding in findings):
        return []
    document = Notebook.parse(path, data) if is_notebook(path) else SourceFile.decode(path, data)
    return [fix for _, fix in find_fixes(document, findings)]


def _edited(path: Path, data: bytes, edits: Sequence[Edit]) -> bytes | None:
    """None if the result would not parse, or the file's encoding cannot hold it or the rest as it was."""
    try:
        if is_notebook(path):
            edited = edit_notebook(data.decode(), edits).encode()
            broken = len(Notebook.parse(path, edited).errors) > len(Notebook.parse(path, data).errors)
            return None if broken else edited
        encoding, text = declared_encoding(data), SourceFile.decode(path, data).text
        edited = apply_edits(text, edits).encode(encoding)
        _ = SourceFile.decode(path, edited).tree
        return edited if text.encode(encoding) == data else None
    except (ValueError, UnreadableSourceError):
        return None
