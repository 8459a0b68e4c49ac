"""Functions that are written for an earlier value of a global, as is common in notebooks."""

from __future__ import annotations

import ast
from collections import Counter
from typing import get_args

from jaxlint.analysis.detect.liveness import free_names
from jaxlint.analysis.machine.events import FrameworkFaultKind, TypeFault
from jaxlint.analysis.machine.frame import Sighting
from jaxlint.analysis.values.syntax import path_to, rebound_at_top_level
from jaxlint.source.text import SourceFile


def may_see_other_globals(sighting: Sighting, source: SourceFile) -> bool:
    """An entry point runs with each global's last value, which may be another model than it is meant for."""
    event, body = sighting.event, source.tree.body
    if not isinstance(event, TypeFault) or event.kind not in get_args(FrameworkFaultKind):
        return False
    defined = Counter(node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    rebound = {*rebound_at_top_level(body), *(name for name, count in defined.items() if count > 1)}
    sites = (site for site in (event.site, *sighting.calls) if site.source is source)
    statements = (node for site in sites for node in path_to(site.node, source.tree)[1:2])
    return any(rebound & free_names(statement) for statement in statements)
