"""A notebook's cell, with its prompts, magics, shell lines and help requests, rewritten as Python."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from jaxlint.source import magics
from jaxlint.source.text import SourceFile, UnreadableSourceError

_IPYTHON_PROMPT = re.compile(r"\s*(?:(?:\[nav\] |\[ins\] )?In \[\d+\]: |\.{3,}: ?)")
_PYTHON_PROMPT = re.compile(r"\s*(?:>>>|\.\.\.(?=\s|$))[ \t]?")
_CELL_MAGIC = re.compile(r"\s*%%(?!\w+\?)(\w*)")
_LINE_MAGIC = re.compile(r"\s*%([\w-]+)")
# Shell, help, magic, and the three ways to call a function without parentheses.
_ESCAPES = ("!", "?", "%", ",", ";", "/")
_AUTOMAGIC = re.compile(r"\s*(\w+)\s+(?![-+*/|&%@]*=|[\s,])")
_LEXEME = re.compile(r"""\\.|\"\"\"|'''|["'#()\[\]{}]|=\s*(?=[%!]|\\$)|\?\s*$""")
_UNKNOWN_VALUE = "get_ipython()"


class Line(NamedTuple):
    """A line of Python, and where in its cell it comes from."""

    text: str
    number: int
    # How many columns further to the right the code stands in the cell.
    shift: int = 0
    # Whether `timeit` runs it, and so throws away all that it computes.
    timed: bool = False

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip())]

    @property
    def is_code(self) -> bool:
        return self.text.lstrip()[:1] not in ("", "#")

    def saying(self, text: str) -> Line:
        return self._replace(text=text)

    def with_start(self, length: int, start: str = "") -> Line:
        """The line with `start` in the place of its first `length` characters."""
        return self._replace(text=start + self.text[length:], shift=self.shift + length - len(start))


class Cell(NamedTuple):
    # At least one for each line of the cell, in order.
    lines: list[Line]
    python: SourceFile


def python_of_cell(texts: list[str]) -> Cell:
    """Raises `UnreadableSourceError`, with a place in the cell, if no notebook would run it."""
    lines = [Line(text, number) for number, text in enumerate(texts, 1)]
    code = [line.text for line in lines if line.is_code]
    # `In [1]: x = 1` happens to be Python, but does not assign `x`.
    if any(_IPYTHON_PROMPT.match(text) for text in code[:2]):
        lines = _without_prompts(lines, _IPYTHON_PROMPT)
    with contextlib.suppress(UnreadableSourceError):
        return _parsed(lines)
    magic = _LINE_MAGIC.match(code[0]) if code else None
    if magic and magic[1] in magics.DATABRICKS and not code[0][magic.end() :].strip():
        return _parsed(_blank(lines))
    try:
        return _parsed(_cell_body(lines))
    except UnreadableSourceError:
        # Jupyter has line magics of these names too, so the cell is foreign only if the rest is no Python.
        if magic and magic[1] in magics.DATABRICKS:
            return _parsed(_blank(lines))
        if not any(text.lstrip().startswith(">>>") for text in code):
            raise
    return _parsed(_cell_body(_without_prompts(lines, _PYTHON_PROMPT)))


def _parsed(lines: list[Line]) -> Cell:
    python = SourceFile(Path(), "\n".join(line.text for line in lines))
    try:
        _ = python.tree
    except UnreadableSourceError as error:
        line = lines[min(error.line, len(lines)) - 1]
        raise UnreadableSourceError(str(error), line.number, error.column + line.shift) from error
    # Parsing drops a byte order mark, which in the midst of the notebook's source would not parse.
    return Cell([line.saying(text) for line, text in zip(lines, python.lines, strict=True)], python)


def _is_python(lines: list[Line]) -> bool:
    try:
        return bool(_parsed(_without_margin(lines)).python.tree.body)
    except UnreadableSourceError:
        return False


def _blank(lines: list[Line]) -> list[Line]:
    return [line.saying("") for line in lines]


def _without_prompts(lines: list[Line], prompt: re.Pattern[str]) -> list[Line]:
    return [line.with_start(found.end()) if (found := prompt.match(line.text)) else line for line in lines]


def _without_margin(lines: list[Line]) -> list[Line]:
    margin = next((line.indent for line in lines if line.is_code), "")
    return [line.with_start(len(margin)) if line.text.startswith(margin) else line for line in lines]


def _cell_body(lines: list[Line]) -> list[Line]:
    """Cell magics may be stacked, and only the first lines can hold them."""
    head: list[Line] = []
    timed = False
    for line in lines:
        if not line.is_code:
            head.append(line)
        elif not (magic := _CELL_MAGIC.match(line.text)):
            break
        elif magic[1] not in magics.RUN_PYTHON:
            return _blank(lines)
        else:
            timed = timed or magic[1] == "timeit"
            # After `%%timeit` and its options may stand a statement that sets things up.
            set_up = line.with_start(magics.code_start(magic[1], line.text, magic.end()))
            head.append(set_up if magic[1] == "timeit" and _is_python([set_up]) else line.saying(""))
    body = head + _without_escapes(_without_margin(lines[len(head) :]))
    return _only_timed(body, "") if timed else body


def _only_timed(lines: list[Line], indent: str) -> list[Line]:
    """The code as a branch that never rejoins: it sees the notebook's state, and leaves no trace in it."""
    body = [line.with_start(0, f"{indent} ")._replace(timed=True) for line in lines]
    return [lines[0].saying(f"{indent}if {_UNKNOWN_VALUE}:"), *body, lines[-1].saying(f"{indent} raise")]


def _without_escapes(lines: list[Line]) -> list[Line]:
    """An escape starts a statement or follows its `=`: elsewhere `%` and `!=` are operators."""
    result: list[Line] = []
    scanner = _Scanner()
    index = 0
    while index < len(lines):
        line = lines[index]
        starts_statement = scanner.starts_statement
        if starts_statement and (line.text.lstrip().startswith(_ESCAPES) or _is_automagic(line)):
            escape = _continued(lines, index)
            result += _statement(escape)
        elif (offset := scanner.advance(line.text)) is None:
            escape = [line]
            is_help = starts_statement and scanner.asks_for_help
            result.append(line.saying(f"{line.indent}pass") if is_help else line)
        else:
            escape = _continued(lines, index)
            result += _assignment(escape, offset)
        index += len(escape)
    return result


def _continued(lines: list[Line], first: int) -> list[Line]:
    """A line, and those that backslashes join to it."""
    last = first
    while last + 1 < len(lines) and lines[last].text.endswith("\\"):
        last += 1
    return lines[first : last + 1]


def _is_automagic(line: Line) -> bool:
    """Whether a line is a magic without its `%`."""
    word = _AUTOMAGIC.match(line.text)
    if not word or word[1] not in magics.AUTOMATIC or _is_python([line]):
        return False
    scanner = _Scanner()
    scanner.advance(line.text)
    return not scanner.in_brackets


def _magic_code(escape: list[Line], offset: int) -> tuple[str, list[Line]]:
    """The name of the magic at `offset`, and what it runs as Python, if anything."""
    text = escape[0].text
    magic = _LINE_MAGIC.match(text, offset) or _AUTOMAGIC.match(text, offset)
    if not magic or magic[1] not in magics.RUN_PYTHON:
        return "", []
    code = [escape[0].with_start(magics.code_start(magic[1], text, magic.end(1))), *escape[1:]]
    if assigned := _Scanner().advance(code[0].text):  # `%time files = !ls`
        code = [code[0].saying(code[0].text[:assigned] + _UNKNOWN_VALUE), *_blank(code[1:])]
    return magic[1], code if _is_python(code) else []


def _statement(escape: list[Line]) -> list[Line]:
    indent = escape[0].indent
    name, code = _magic_code(escape, 0)
    if not code:
        return [escape[0].saying(f"{indent}pass"), *_blank(escape[1:])]
    return _only_timed(code, indent) if name == "timeit" else [line.with_start(0, indent) for line in code]


def _assignment(escape: list[Line], offset: int) -> list[Line]:
    """An assignment whose value, from `offset` on, is an escape."""
    first = escape[0]
    target = first.text[:offset]
    name, code = _magic_code(escape, offset)
    if name == "time" and code:
        value = code[0].text.rjust(len(first.text) - offset)
        if _is_python([first.saying(f"_ = {value}"), *code[1:]]):
            return [first.saying(target + value), *code[1:]]
    unknown = first.saying(target + _UNKNOWN_VALUE)
    if name == "timeit" and code and target.strip() and _is_python([unknown]):
        timed = _only_timed(code, first.indent)
        return [*timed, unknown._replace(number=escape[-1].number)]
    return [unknown, *_blank(escape[1:])]


class _Scanner:
    """Follows brackets, strings and backslashes from line to line."""

    def __init__(self) -> None:
        self._depth = 0
        self._quote = ""
        self._continued = False
        # Whether the last line ended in an assignment's `=` and a backslash.
        self._awaits_value = False
        # Whether the last line ended in a `?`.
        self.asks_for_help = False

    @property
    def in_brackets(self) -> bool:
        return self._depth > 0

    @property
    def starts_statement(self) -> bool:
        return not (self._depth or self._quote or self._continued)

    def advance(self, line: str) -> int | None:
        """Read a line, or up to an escape that it assigns, whose offset is then returned."""
        self._continued = line.endswith("\\")
        self.asks_for_help = False
        awaited, self._awaits_value = self._awaits_value, False
        if awaited and line.lstrip().startswith(("%", "!")):
            self._continued = False
            return len(line) - len(line.lstrip())
        for found in _LEXEME.finditer(line):
            lexeme = found[0]
            if self._quote:
                self._quote = "" if lexeme.startswith(self._quote) else self._quote
            elif lexeme == "#":
                self._continued = False
                break
            elif lexeme[0] in "\"'":
                self._quote = lexeme
            elif lexeme in "([{":
                self._depth += 1
            elif lexeme in ")]}":
                self._depth = max(0, self._depth - 1)
            elif lexeme[0] == "=" and line[found.end()] == "\\":
                self._awaits_value = not self._depth
            elif lexeme[0] == "=" and not self._depth:
                self._continued = False
                return found.end()
            elif lexeme[0] == "?":
                self.asks_for_help = not self._depth
        if len(self._quote) == 1 and not self._continued:
            self._quote = ""
        return None
