"""Showing the findings that have one root cause as one."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from jaxlint.findings import Finding, Related


def one_for_each_cause(findings: Iterable[Finding], causes: Mapping[Finding, Hashable]) -> list[Finding]:
    """The first error of each cause, or else its first warning, with the others as related places.

    Give it what suppression has left, so that a comment which excuses one of them excuses only that one.
    """
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(causes.get(finding, finding), []).append(finding)
    shown = []
    for group in groups.values():
        first, *others = sorted(
            group, key=lambda one: (one.severity != "error", one.cell or 0, one.line, one.column)
        )
        more = [
            Related(other.path, other.line, other.column, "the same fault shows here", other.cell)
            for other in others
        ]
        shown.append(replace(first, related=(*first.related, *more), merged=tuple(others)) if more else first)
    return shown
