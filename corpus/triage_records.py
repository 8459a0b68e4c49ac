"""Recorded findings on pinned projects, each with a model-labelled verdict and its reason."""

import csv
import sys
from pathlib import Path
from typing import NamedTuple

# real: a fault. deliberate: the code does what the finding says, on purpose or without harm.
# false: the finding's claim is wrong, or cannot happen.
VERDICTS = ("real", "deliberate", "false")
UNTRIAGED = "untriaged"
_FORMAT = "# jaxlint triage, version 2"


class Place(NamedTuple):
    """What identifies a finding: neither message nor severity, so a verdict outlives a change of those."""

    project: str
    path: str
    cell: int  # 0 outside notebooks
    line: int
    column: int
    code: str

    def __str__(self) -> str:
        cell = f":cell {self.cell}" if self.cell else ""
        return f"{self.project}/{self.path}{cell}:{self.line}:{self.column}: {self.code}"


class Label(NamedTuple):
    severity: str = ""
    verdict: str = UNTRIAGED
    reason: str = ""


_COLUMNS = [*Place._fields, *Label._fields]


def read(file: Path) -> dict[Place, Label]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        sys.exit(f"cannot read {file} as UTF-8 text: {error}")
    if not lines or lines[0].rstrip() != _FORMAT:
        sys.exit(f"{file}: the first line must be {_FORMAT!r}")
    labels = {}
    for number, row in enumerate(csv.reader(lines, delimiter="\t"), 1):
        # Spreadsheets pad rows, and write `false` as `FALSE`.
        words = [cell.strip().lower() for cell in row if cell.strip()]
        if not words or words[0].startswith("#") or words == _COLUMNS:
            continue
        try:
            project, path, cell, line, column, code, severity, verdict, *reason = map(str.strip, row)
            place = Place(project, path, int(cell), int(line), int(column), code)
        except ValueError:
            sys.exit(f"{file}:{number}: expected the tab-separated columns {', '.join(_COLUMNS)}")
        if verdict.lower() not in (*VERDICTS, UNTRIAGED):
            sys.exit(f"{file}:{number}: the verdict {verdict!r} is none of {', '.join(VERDICTS)}")
        labels[place] = Label(severity, verdict.lower(), " ".join(reason).strip())
    return labels


def write(file: Path, labels: dict[Place, Label]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        print(_FORMAT, file=stream)
        rows = ([*place, *label] for place, label in sorted(labels.items()))
        csv.writer(stream, delimiter="\t", lineterminator="\n").writerows([_COLUMNS, *rows])
