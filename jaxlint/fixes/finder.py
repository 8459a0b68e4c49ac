"""Which findings of a file or notebook have a fix."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from jaxlint.findings import Finding
from jaxlint.fixes.edits import Edit, Fix, Position
from jaxlint.fixes.evidence import Evidence
from jaxlint.fixes.host_math import fix_host_math
from jaxlint.fixes.keys import fix_reused_keys
from jaxlint.fixes.obstacles import hides_code
from jaxlint.fixes.printing import fix_print, fix_printed_conversion
from jaxlint.fixes.renames import fix_outdated
from jaxlint.fixes.syntax import Syntax
from jaxlint.fixes.updates import fix_discarded_update, fix_item_assignment
from jaxlint.source.marimo import marimo_app
from jaxlint.source.notebook import Notebook
from jaxlint.source.text import SourceFile

_FIXERS: dict[str, tuple[Callable[[Evidence, Finding], Fix | None], ...]] = {
    "JAX101": (fix_print,),
    "JAX302": (fix_host_math, fix_printed_conversion),
    "JAX303": (fix_host_math,),
    "JAX401": (fix_item_assignment,),
    "JAX402": (fix_discarded_update,),
}
# These are fixed together, since one fix serves all the uses of a key.
_KEY_CODES = ("JAX201", "JAX202", "JAX203")
_VERSION_CODES = ("JAX551", "JAX552", "JAX553")
FIXABLE = frozenset({*_FIXERS, *_KEY_CODES, *_VERSION_CODES})


def find_fixes(document: SourceFile | Notebook, findings: Iterable[Finding]) -> Iterator[tuple[Finding, Fix]]:
    """Each of the findings in `document` that has a fix, with that fix. Several can share one."""
    shown = [finding for finding in findings if finding.code in FIXABLE]
    if not shown:
        return
    fixable = [*shown, *(other for finding in shown for other in finding.merged if other.code in FIXABLE)]
    if isinstance(document, Notebook):
        evidence = Evidence(Syntax(document.source), is_partial=hides_code(document))
        found = _fixes(evidence, [_in_source(document, finding) for finding in fixable])
        distinct = {id(fix): fix for fix in found if fix}
        moved = {identity: _in_cells(document, fix) for identity, fix in distinct.items()}
        found = [moved.get(id(fix)) for fix in found]
    elif marimo_app(document):
        return  # A fix may bind a name, which marimo forbids if another cell binds it too.
    else:
        found = _fixes(Evidence(Syntax(document)), fixable)
    yield from ((finding, fix) for finding, fix in zip(shown, found, strict=False) if fix)


def _fixes(evidence: Evidence, findings: list[Finding]) -> list[Fix | None]:
    shared = {
        **fix_reused_keys(evidence.syntax, [f for f in findings if f.code in _KEY_CODES]),
        **fix_outdated(evidence.syntax, [f for f in findings if f.code in _VERSION_CODES]),
    }
    return [shared.get(finding) or _fix(evidence, finding) for finding in findings]


def _fix(evidence: Evidence, finding: Finding) -> Fix | None:
    try:
        return next(filter(None, (fixer(evidence, finding) for fixer in _FIXERS.get(finding.code, ()))), None)
    except RecursionError:  # `ast.unparse` and `ast.dump` give up on a sum of hundreds of terms.
        return None


def _in_source(notebook: Notebook, finding: Finding) -> Finding:
    """The finding at its place in the source that joins the notebook's cells."""
    line = notebook.source_line(finding.cell or 1, finding.line)
    related = tuple(
        replace(place, line=notebook.source_line(place.cell, place.line)) if place.cell else place
        for place in finding.related
    )
    return replace(finding, line=line, end_line=line + finding.end_line - finding.line, related=related)


def _in_cells(notebook: Notebook, fix: Fix) -> Fix | None:
    """None if the fix touches a line that IPython rewrites, such as one with a magic."""

    def moved(edit: Edit) -> Edit:
        cell, line = notebook.locate(edit.start.line)
        end = Position(line + edit.end.line - edit.start.line, edit.end.column)
        return Edit(Position(line, edit.start.column), end, edit.text, cell)

    for edit in fix.all_edits:
        cell, line = notebook.locate(edit.start.line)
        analysed = notebook.source.lines[edit.start.line - 1 : edit.end.line]
        if notebook.cells[cell - 1][line - 1 : line - 1 + len(analysed)] != analysed:
            return None
    return replace(
        fix, edits=tuple(map(moved, fix.edits)), new_import=fix.new_import and moved(fix.new_import)
    )
