"""Which uses are faults in the releases that a project runs on."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from jaxlint.analysis.detect.versions.guards import is_guarded
from jaxlint.analysis.detect.versions.names import Names
from jaxlint.analysis.detect.versions.table import Change, Version, may_concern, number, releases
from jaxlint.analysis.detect.versions.uses import Use, uses
from jaxlint.analysis.machine.events import ApiChange, Event, KeywordRemoved, NameDeprecated, NameRemoved
from jaxlint.analysis.values.sites import Site
from jaxlint.source.text import SourceFile

# A removal within this many of the newest minor releases may not have reached an unpinned project yet.
_RECENT_SERIES = 2


class Target(NamedTuple):
    release: Version
    chosen_by: Literal["setting", "pin", "default"]


def outdated(source: SourceFile, target_of: Callable[[str], Target | None]) -> Iterator[Event]:
    """`target_of` gives a library's release, or None if the library is not to be judged."""
    if not may_concern(source.text):
        return
    names = Names(source.tree)
    found: dict[ast.AST, tuple[Event, str]] = {}
    for use in uses(names):
        target = target_of(use.changes[0].library)
        change = target and _applicable(use, target)
        if target and change and not is_guarded(names, use.node):
            found[use.node] = _event(Site(source, use.node), change, target), use.dotted
    # One cause, one finding: what is reached through a reported import or module is not reported again.
    imported = {dotted for node, (_, dotted) in found.items() if isinstance(node, ast.alias)}
    for node, (event, _) in sorted(found.items(), key=lambda item: item[1][0].site.node.lineno):
        if not isinstance(node, ast.Attribute) or not (
            node.value in found or (isinstance(node.value, ast.Name) and names.dotted(node.value) in imported)
        ):
            yield event


def _reached(version: str, target: Target) -> bool:
    return bool(version) and number(version) <= target.release


def _applicable(use: Use, target: Target) -> Change | None:
    removed = [change for change in use.changes if _reached(change.removed, target)]
    if removed:
        # A module that moved whole is one cause, however many names come from it.
        moved = (change for change in reversed(removed) if change.replacement)
        return next(moved, None) or next((change for change in removed if change.advice), removed[-1])
    # A project that stays on an old release on purpose has nothing to prepare for.
    if target.chosen_by == "pin" and target.release < max(releases(use.changes[0].library)):
        return None
    return next((change for change in use.changes if _reached(change.deprecated, target)), None)


def _event(site: Site, change: Change, target: Target) -> Event:
    is_available = not change.replacement_since or _reached(change.replacement_since, target)
    replacement = change.replacement if is_available else ""
    if not _reached(change.removed, target):
        return NameDeprecated(site, ApiChange(change.name, change.deprecated, replacement, change.advice))
    recent = sorted({release[:2] for release in releases(change.library)})[-_RECENT_SERIES:]
    # Flax and Optax stay in one series for years, so only their last few releases are recent.
    start = recent[0] if change.library == "jax" else sorted(releases(change.library))[-2 * _RECENT_SERIES]
    is_assumed = target.chosen_by == "default" and number(change.removed) >= start
    facts = ApiChange(change.name, change.removed, replacement, change.advice, is_assumed)
    if change.kind == "keyword":
        return KeywordRemoved(site, facts)
    return NameRemoved(site, facts, only_as_module=change.kind != "name")
