"""Saying whether the value at a position is traced or static, and what its type is, for an editor's hover."""

from __future__ import annotations

import ast

from jaxlint.analysis.avals import ANY_ARRAY, Aval, show_aval
from jaxlint.analysis.detect.demands import origin_of
from jaxlint.analysis.detect.shapes.operands import aval_of
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.values.base import Const, Data, Value, present
from jaxlint.analysis.values.sites import Node, quote
from jaxlint.analysis.values.tracing import ABSTRACT, cause
from jaxlint.rules.verdict import tracer_name, why_traced
from jaxlint.source.text import SourceFile

_MOST_TYPES = 3
_KINDS = {"array": "a JAX array", "key": "a PRNG key", "numpy": "a NumPy array", "ref": "a Ref"}


class Observer:
    """Is shown every value that the file's names and attributes take, and keeps the most telling one."""

    def __init__(self, source: SourceFile, line: int, column: int) -> None:
        self._source = source
        self._line = line
        self._column = column
        self._best: tuple[int, str] | None = None
        self._avals: dict[Aval, None] = {}

    def __call__(self, frame: Frame, node: Node, value: Value) -> None:
        if frame.source is self._source and self._covers(node):
            found = _describe(f"`{quote(node)}`", present(value), frame)
            if found is not None and (self._best is None or found[0] > self._best[0]):
                self._best = found[0], f"{found[1]}."
            aval = aval_of(value)
            if aval is not None:
                self._avals[aval] = None

    def _covers(self, node: Node) -> bool:
        """Whether the position is on the name itself: for `a.b`, on `b`."""
        if isinstance(node, ast.Attribute):
            if node.end_lineno != self._line:
                return False
            end = self._source.column(self._line, node.end_col_offset or 0)
            return end - len(node.attr) <= self._column <= end
        if node.lineno != self._line:
            return False
        start = self._source.column(self._line, node.col_offset)
        return start <= self._column <= start + len(quote(node))

    def description(self) -> str | None:
        types = list(dict.fromkeys(f"`{show_aval(aval)}`" for aval in self._avals if aval != ANY_ARRAY))
        sentences = [self._best[1]] if self._best else []
        if types:
            sentences.append(f"Its type is {' or '.join(types[:_MOST_TYPES])}.")
        return " ".join(sentences) or None


def _describe(name: str, value: Value, frame: Frame) -> tuple[int, str] | None:
    """A description, after how telling it is."""
    trace = frame.run.trace
    origin = origin_of(value, frame.heap)
    if origin is not None:
        if not origin.traits & ABSTRACT:
            return (
                3,
                f"{name} is traced by {origin.trace.name}, which leaves it a "
                "concrete value: Python may branch on it",
            )
        return 4, why_traced(name, cause(origin, ABSTRACT))
    kind = value.kind if isinstance(value, Data) else "host" if isinstance(value, Const) else ""
    if trace is not None and not (isinstance(value, Data) and value.origin):
        if kind in ("host", "numpy") or (kind == "unknown" and _is_parameter(value, frame)):
            return (
                2,
                f"{name} is static: {tracer_name(trace)} does not trace it, so "
                "its value is fixed while tracing",
            )
    if kind in _KINDS:
        return 1, f"{name} is {_KINDS[kind]}, and no transform in sight traces it"
    return (0, f"{name} is static: it is a Python value") if kind == "host" else None


def _is_parameter(value: Value, frame: Frame) -> bool:
    definition = frame.definition
    parameters = (*definition.positional, *definition.keyword_only) if definition else ()
    return any(frame.variables.get(parameter.arg) is value for parameter in parameters)
