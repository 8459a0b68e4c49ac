"""A document's findings in the protocol's terms: diagnostics and code actions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from jaxlint.api import Finding, Related
from jaxlint.fixes import find_fixes
from jaxlint.fixes.edits import Edit, combine, line_end
from jaxlint.fixes.suppress import suppression
from jaxlint.frontends.lsp.documents import Buffer, Document, Lines
from jaxlint.rules.catalogue import find_rule
from jaxlint.source.disk import read_source_bytes
from jaxlint.source.text import SourceFile, UnreadableSourceError

FIX_ALL = "source.fixAll.jaxlint"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Presenter:
    def __init__(self, document: Document, others: Sequence[Document], codec: PositionCodec) -> None:
        self._document = document
        self._codec = codec
        self._files = {other.path: other.buffers[0] for other in others if other.is_importable}
        self._lines: dict[str, Lines] = {}

    def diagnostics(self, findings: Sequence[Finding]) -> dict[Buffer, list[types.Diagnostic]]:
        by_buffer: dict[Buffer, list[types.Diagnostic]] = {buffer: [] for buffer in self._document.buffers}
        for finding in findings if by_buffer else ():
            by_buffer[self._document.buffer(finding.cell)].append(self._diagnostic(finding))
        return by_buffer

    def actions(self, findings: Sequence[Finding], params: types.CodeActionParams) -> list[types.CodeAction]:
        only = params.context.only
        return [
            action
            for action in self._actions(
                findings, self._document.cell_of(params.text_document.uri), params.range
            )
            if not only or any(not kind or f"{action.kind}.".startswith(f"{kind}.") for kind in only)
        ]

    def _actions(
        self, findings: Sequence[Finding], cell: int | None, span: types.Range
    ) -> Iterator[types.CodeAction]:
        try:
            fixes = dict(find_fixes(self._document.parsed(), findings))
        except UnreadableSourceError:
            return
        lines = SourceFile(self._document.path, self._document.buffer(cell).text).lines
        for finding in findings:
            if (
                finding.cell != cell
                or finding.end_line <= span.start.line
                or finding.line > span.end.line + 1
            ):
                continue
            if fix := fixes.get(finding):
                title = fix.title if fix.safe else f"{fix.title} (can change results)"
                yield self._quick_fix(title, finding, fix.all_edits, preferred=fix.safe)
            rule = find_rule(finding.code)
            if rule and rule.family != "tool" and (comment := suppression(lines, finding)):
                yield self._quick_fix(
                    f"Suppress {finding.code} on this line", finding, [comment], preferred=False
                )
        _, edits = combine(fix for finding, fix in fixes.items() if fix.safe and finding.cell == cell)
        if edits:
            yield types.CodeAction("Apply jaxlint's safe fixes", FIX_ALL, edit=self._workspace_edit(edits))

    def _quick_fix(
        self, title: str, finding: Finding, edits: list[Edit], preferred: bool
    ) -> types.CodeAction:
        return types.CodeAction(
            title,
            types.CodeActionKind.QuickFix.value,
            diagnostics=[self._diagnostic(finding)],
            is_preferred=preferred,
            edit=self._workspace_edit(edits),
        )

    def _workspace_edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for edit in edits:
            buffer = self._document.buffer(edit.cell)
            span = self._lines_of(buffer).range(edit.start, edit.end)
            text = edit.text.replace("\n", line_end(buffer.text))
            changes.setdefault(buffer.uri, []).append(types.TextEdit(span, text))
        return types.WorkspaceEdit(changes=changes)

    def _diagnostic(self, finding: Finding) -> types.Diagnostic:
        lines = self._lines_of(self._document.buffer(finding.cell))
        return types.Diagnostic(
            range=lines.range((finding.line, finding.column), (finding.end_line, finding.end_column)),
            message=f"{finding.message}\nhelp: {finding.help}",
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            source="jaxlint",
            related_information=[self._related(place) for place in finding.related],
        )

    def _related(self, place: Related) -> types.DiagnosticRelatedInformation:
        is_own = place.path == self._document.path
        buffer = self._document.buffer(place.cell) if is_own else self._file(place.path)
        position = self._lines_of(buffer).to_client(place.line, place.column)
        location = types.Location(buffer.uri, types.Range(position, position))
        return types.DiagnosticRelatedInformation(location, place.message)

    def _file(self, path: Path) -> Buffer:
        if path not in self._files:
            try:
                text = SourceFile.decode(path, read_source_bytes(path)).text
            except UnreadableSourceError:
                text = ""
            self._files[path] = Buffer(path.as_uri(), None, text)
        return self._files[path]

    def _lines_of(self, buffer: Buffer) -> Lines:
        if buffer.uri not in self._lines:
            self._lines[buffer.uri] = Lines(buffer.text, self._codec)
        return self._lines[buffer.uri]
