"""What the editor has open, as values that the analysis thread can keep while typing goes on."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec, TextDocument, Workspace

from jaxlint.fixes.edits import Position, split_lines
from jaxlint.frontends.hosted import script_path
from jaxlint.source.disk import absolute
from jaxlint.source.notebook import Notebook
from jaxlint.source.text import SourceFile


@dataclass(frozen=True, slots=True)
class Buffer:
    """The text of a file or of one cell."""

    uri: str
    version: int | None
    text: str


@dataclass(frozen=True, slots=True)
class Document:
    """A Python file, which has one buffer, or a notebook, which has one for each Python cell."""

    uri: str
    path: Path
    buffers: tuple[Buffer, ...]
    is_notebook: bool

    @property
    def content(self) -> str | list[str]:
        return [buffer.text for buffer in self.buffers] if self.is_notebook else self.buffers[0].text

    @property
    def is_importable(self) -> bool:
        return not self.is_notebook and self.uri.startswith("file:")

    def buffer(self, cell: int | None) -> Buffer:
        return self.buffers[(cell or 1) - 1]

    def cell_of(self, uri: str) -> int | None:
        return [buffer.uri for buffer in self.buffers].index(uri) + 1 if self.is_notebook else None

    def parsed(self) -> SourceFile | Notebook:
        content = self.content
        return SourceFile(self.path, content) if isinstance(content, str) else Notebook(self.path, content)


class Lines:
    """Converts between findings' positions and the client's. pygls would break lines at form feeds too."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._codec = codec
        # The client counts a byte order mark that it left in the text; findings do not.
        self._mark = int(text.startswith("\ufeff"))
        self._lines = split_lines(text)

    def to_client(self, line: int, column: int) -> types.Position:
        before = self._text(line - 1)[: column - 1 + (self._mark if line == 1 else 0)]
        return types.Position(line - 1, self._codec.client_num_units(before))

    def range(self, start: tuple[int, int], end: tuple[int, int]) -> types.Range:
        return types.Range(self.to_client(*start), self.to_client(*end))

    def from_client(self, position: types.Position) -> Position:
        return Position(position.line + 1, self._index(position) + 1 - (0 if position.line else self._mark))

    def offset(self, position: types.Position) -> int:
        return sum(map(len, self._lines[: position.line])) + self._index(position)

    def _index(self, position: types.Position) -> int:
        text = self._text(position.line)
        within = types.Position(0, min(position.character, self._codec.client_num_units(text)))
        return self._codec.position_from_client_units([text], within).character

    def _text(self, index: int) -> str:
        return self._lines[index].rstrip("\r\n") if index < len(self._lines) else ""


class Editor(Workspace):
    """pygls' record of the open documents."""

    def update_text_document(
        self, text_doc: types.VersionedTextDocumentIdentifier, change: types.TextDocumentContentChangeEvent
    ) -> None:
        if isinstance(change, types.TextDocumentContentChangePartial):
            old = self.get_text_document(text_doc.uri).source
            lines = Lines(old, self.position_codec)
            text = (
                old[: lines.offset(change.range.start)] + change.text + old[lines.offset(change.range.end) :]
            )
            change = types.TextDocumentContentChangeWholeDocument(text)
        super().update_text_document(text_doc, change)

    def documents(self) -> list[Document]:
        documents = []
        for notebook in self.notebook_documents.values():
            cells = (self.get_text_document(cell.document) for cell in notebook.cells)
            buffers = tuple(_buffer(cell) for cell in cells if _is_python(cell))
            documents.append(Document(notebook.uri, self._path(notebook.uri), buffers, True))
        for file in self.text_documents.values():
            if _is_python(file) and self.get_notebook_document(cell_uri=file.uri) is None:
                documents.append(
                    Document(file.uri, script_path(self._path(file.uri)), (_buffer(file),), False)
                )
        return documents

    def _path(self, uri: str) -> Path:
        """A buffer that was never saved is checked as if it lay at the top of the workspace."""
        saved = to_fs_path(uri) if uri.startswith("file:") else None
        return absolute(saved or Path(self.root_path or ".", "untitled buffer.py"))


def _is_python(document: TextDocument) -> bool:
    return "python" in (document.language_id or "").lower()


def _buffer(document: TextDocument) -> Buffer:
    return Buffer(document.uri, document.version, document.source)
