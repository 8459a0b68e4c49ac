"""The pylint checker."""

from __future__ import annotations

from functools import cache

from astroid import nodes  # type: ignore[import-untyped]
from pylint.checkers import BaseRawFileChecker
from pylint.constants import WarningScope
from pylint.lint import PyLinter
from pylint.typing import MessageDefinitionTuple

from jaxlint.api import Checker
from jaxlint.frontends.hosted import check_buffer, one_line, script_path
from jaxlint.rules.base import Rule
from jaxlint.rules.catalogue import all_rules
from jaxlint.rules.subscriptions import RUNTIME_FAMILIES


def message_id(rule: Rule) -> str:
    """`E7301` for the error JAX301, `W7101` for the warning JAX101."""
    return f"{rule.severity[0].upper()}7{rule.code.removeprefix('JAX')}"


def _definition(rule: Rule) -> MessageDefinitionTuple:
    # Unless its messages are marked as shared, a checker's ids must all start with the same two digits.
    return "%s", rule.name, f"{rule.code}: {rule.summary}", {"scope": WarningScope.NODE, "shared": True}


@cache
def _checker() -> Checker:
    """One for each process. It cannot live on the pylint checker, which is pickled for the workers."""
    return Checker()


class JaxlintChecker(BaseRawFileChecker):
    name = "jaxlint"

    def __init__(self, linter: PyLinter) -> None:
        static = (rule for rule in all_rules() if rule.family not in RUNTIME_FAMILIES)
        self.msgs = {message_id(rule): _definition(rule) for rule in static}
        super().__init__(linter)

    def process_module(self, node: nodes.Module) -> None:
        # Under --from-stdin the stream holds the unsaved buffer, and `node.file` names the stale file.
        with node.stream() as stream:
            content = stream.read()
        for finding in check_buffer(_checker(), script_path(node.file), content).findings:
            self.add_message(
                finding.name,
                node=_enclosing_definition(node, finding.line),
                args=(one_line(finding),),
                line=finding.line,
                col_offset=finding.column - 1,
                end_lineno=finding.end_line,
                end_col_offset=finding.end_column - 1,
            )


def _enclosing_definition(module: nodes.Module, line: int) -> nodes.NodeNG:
    """The innermost function or class around a line; pylint prints its name with the message."""
    innermost = module
    candidates = list(module.get_children())
    while candidates:
        node = candidates.pop()
        if node.lineno is None or node.end_lineno is None or node.lineno <= line <= node.end_lineno:
            if (
                isinstance(node, nodes.FunctionDef | nodes.ClassDef)
                and (node.position or node).lineno <= line
            ):
                innermost = node
            candidates += node.get_children()
    return innermost


def register(linter: PyLinter) -> None:
    _checker.cache_clear()  # A host that runs pylint again must see what has changed on disk.
    linter.register_checker(JaxlintChecker(linter))
