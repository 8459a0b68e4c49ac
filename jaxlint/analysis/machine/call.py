"""One call, as a library model sees it."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from jaxlint.analysis.machine.events import Event, UpdateDiscarded
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.values.base import Data, Value
from jaxlint.analysis.values.sites import Node, Site, quote
from jaxlint.analysis.values.tracing import Trace


class Call:
    """Arguments, and the place at which the user's code passes them.

    `more` stands for any number of further positional arguments, `more_keywords` for further keywords.
    """

    __slots__ = ("args", "frame", "keywords", "more", "more_keywords", "name", "node", "written")

    def __init__(
        self,
        frame: Frame,
        node: Node,
        args: Sequence[Value],
        keywords: dict[str, Value],
        written: list[tuple[Value, ast.expr]] | None = None,
    ) -> None:
        self.frame = frame
        self.node = node
        self.args = args
        self.keywords = keywords
        self.more: Value | None = None
        self.more_keywords: Value | None = None
        # The values of the expressions that the user wrote in the call.
        self.written = [] if written is None else written
        # The dotted name of the model that is running.
        self.name = ""

    @property
    def site(self) -> Site:
        return Site(self.frame.source, self.node)

    @property
    def trace(self) -> Trace | None:
        return self.frame.run.trace

    @property
    def staging(self) -> Trace | None:
        trace = self.frame.run.trace
        return trace and trace.staging

    @property
    def short_name(self) -> str:
        return self.name[self.name.rfind(".") + 1 :]

    @property
    def callee_text(self) -> str:
        return quote(self.node.func if isinstance(self.node, ast.Call) else self.node)

    @property
    def values(self) -> Sequence[Value]:
        """Every argument."""
        if not self.keywords and self.more is None:
            return self.args
        return [*self.args, *self.keywords.values(), *([self.more] if self.more else ())]

    @property
    def is_complete(self) -> bool:
        return self.more is None and self.more_keywords is None

    def get(self, position: int | None, name: str = "") -> Value | None:
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.keywords.get(name)

    def passing(self, args: Sequence[Value], keywords: dict[str, Value] | None = None) -> Call:
        """This call with other arguments. Those that `*` and `**` hide are kept."""
        call = Call(
            self.frame, self.node, args, self.keywords if keywords is None else keywords, self.written
        )
        call.more, call.more_keywords, call.name = self.more, self.more_keywords, self.name
        return call

    def to(self, callee: Value) -> Value:
        """Make this call to `callee`."""
        return self.frame.run.interpreter.call(callee, self)

    def invoke(self, callee: Value, *args: Value) -> Value:
        """Call `callee` with just `args`."""
        return Call(self.frame, self.node, args, {}, self.written).to(callee)

    def attribute(self, value: Value, name: str) -> Value:
        return self.frame.run.interpreter.attribute(value, name, self.frame, self.node)

    def expression(self, value: Value) -> ast.expr | None:
        """The argument, as written, that gave `value`."""
        cell = value.cell if isinstance(value, Data) else None
        for given, node in self.written:
            if given is value or (cell is not None and isinstance(given, Data) and given.cell is cell):
                return node
        return None

    def describe(self, value: Value) -> str:
        """How a message refers to an argument."""
        node = self.expression(value)
        return "an argument" if node is None else f"`{quote(node)}`"

    def emit(self, event: Event) -> None:
        self.frame.emit(event)

    def returns_update_of(self, value: Value) -> None:
        """Say that the call's only effect is to return a changed copy of `value`."""
        if self.frame.discarded is self.node:
            self.emit(UpdateDiscarded(self.site, self.callee_text, self.describe(value)))
