"""From the events seen in a file's analysis to that file's findings."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from jaxlint.analysis.machine.events import Event, KeyReused, TypeFault
from jaxlint.analysis.machine.frame import Sighting
from jaxlint.analysis.values.sites import Site
from jaxlint.analysis.values.tracing import TRACED_BY_SETTING, Origin, Trace
from jaxlint.findings import FAULT_NOTE, Finding, Related
from jaxlint.rules.base import Rule
from jaxlint.rules.subscriptions import static_subscribers
from jaxlint.rules.verdict import Verdict, callee_text
from jaxlint.source.text import SourceFile


class Attributed(NamedTuple):
    findings: tuple[Finding, ...]
    # For the findings that share a root cause with others, what identifies it.
    causes: dict[Finding, Hashable]


def findings_in(
    source: SourceFile, sightings: Iterable[Sighting], reported_alone: Callable[[Event, SourceFile], bool]
) -> Attributed:
    """A fault in another file is reported once, at a call that leads there, unless a nearer file does."""
    findings: dict[Hashable, Finding] = {}
    causes: dict[Finding, Hashable] = {}
    blamed: set[tuple[type, Site]] = set()
    for event, calls, _ in sightings:
        place = event.site
        if place.source is not source:
            identity = event.__class__, event.site
            last = max((index for index, call in enumerate(calls) if call.source is source), default=None)
            if last is None or identity in blamed:
                continue
            nearer = dict.fromkeys(site.source for site in (event.site, *reversed(calls[last + 1 :])))
            blamed.add(identity)
            if _is_guess(event) or any(reported_alone(event, other) for other in nearer):
                continue
            place = calls[last]
        for rule, check in static_subscribers().get(event.__class__, ()):
            verdict = check(event)
            if verdict is None:
                continue
            if isinstance(event, TypeFault):
                # Shapes mostly come from a caller.
                callers = (
                    (call, "this call leads there")
                    for call in reversed(dict.fromkeys(calls))
                    if call.source is source
                )
                verdict = verdict._replace(related=(*verdict.related, *callers))
            finding = _finding(rule, verdict, event, place)
            # One call that reuses a key in two ways is one fault.
            slot = (
                rule.family if rule.family == "keys" and not rule.opt_in else rule.code,
                finding.line,
                finding.column,
            )
            if slot not in findings or (findings[slot].severity, finding.severity) == ("warning", "error"):
                findings[slot] = finding
                if verdict.cause is not None:
                    causes[finding] = verdict.cause
    return Attributed(tuple(findings.values()), causes)


def _finding(rule: Rule, verdict: Verdict, event: Event, place: Site) -> Finding:
    message, related = verdict.message, verdict.related
    if place != event.site:
        message, related = (
            f"inside `{callee_text(place)}`, {message}",
            ((event.site, FAULT_NOTE), *related),
        )
    assumption = verdict.assumption or _assumed_transform(event)
    if assumption:
        message += f"; this assumes that {assumption}"
    line, column, end_line, end_column = _span(place)
    return Finding(
        rule.code,
        rule.name,
        "warning" if assumption or verdict.may_be_meant else rule.severity,
        message,
        verdict.help,
        place.source.path,
        line,
        column,
        end_line,
        end_column,
        related=tuple(dict.fromkeys(_related(*other) for other in related if other[0] != place)),
    )


def _assumed_transform(event: Event) -> str:
    """A forward pass is taken to be compiled, even where no `jit` is in sight."""
    origin: Origin | None = getattr(event, "origin", None)
    trace: Trace | None = origin.trace if origin else getattr(event, "trace", None)
    if trace is None or trace.mode != "contract" or trace.name == TRACED_BY_SETTING:
        return ""
    return f"this {trace.name} code runs under jax.jit"


def _is_guess(event: Event) -> bool:
    """Whether a fault in another file is too unsure to blame on each of its callers."""
    return isinstance(event, KeyReused) and (
        event.may_be_meant or (event.first.how, event.second.how) != ("draw", "draw")
    )


def _span(site: Site) -> tuple[int, int, int, int]:
    source, node = site
    line, column = node.lineno, source.column(node.lineno, node.col_offset)
    if hasattr(node, "body") and not isinstance(node, ast.expr):
        # Of a compound statement, only the first line.
        return line, column, line, len(source.lines[line - 1].rstrip()) + 1
    end_line = node.end_lineno or line
    return line, column, end_line, source.column(end_line, node.end_col_offset or node.col_offset)


def _related(site: Site, message: str) -> Related:
    line, column, _, _ = _span(site)
    return Related(site.source.path, line, column, message)
