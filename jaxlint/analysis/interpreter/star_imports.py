"""Which module a name comes from under `from module import *`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jaxlint.analysis.libraries.registry import star_member
from jaxlint.analysis.values.base import Namespace, Value
from jaxlint.analysis.values.modules import Exports, Module

if TYPE_CHECKING:
    from jaxlint.analysis.interpreter.core import Interpreter


def star_imported(name: str, module: Module, interpreter: Interpreter) -> Value | None:
    for statement in reversed(module.star_imports):
        source = interpreter.imported(statement, module)
        if not isinstance(source, Namespace):
            found = star_member(source, name)
        elif (other := interpreter.module_of(source)) is None:
            continue
        else:
            exports = other.exports or _exports_of(other, interpreter)
            owner = exports.owners.get(name)
            members = (star_member(library, name) for library in exports.libraries)
            found = interpreter.own_global(owner, name) if owner else next(filter(None, members), None)
        if found is not None:
            return found
    return None


def _exports_of(module: Module, interpreter: Interpreter) -> Exports:
    """An index over all the modules that its star imports reach, each visited once. Later imports win."""
    exports = Exports({}, [])
    seen, pending = set(), [module]
    while pending:
        current = pending.pop()
        if current in seen:
            continue
        seen.add(current)
        if current.exports is not None:
            libraries = dict.fromkeys((*exports.libraries, *current.exports.libraries))
            exports = Exports(current.exports.owners | exports.owners, list(libraries))
            continue
        for name in (*current.scope.slots, *current.imports):
            if isinstance(name, str):
                exports.owners.setdefault(name, current)
        for statement in current.star_imports:
            source = interpreter.imported(statement, current)
            if not isinstance(source, Namespace):
                if source not in exports.libraries:
                    exports.libraries.append(source)
            elif (other := interpreter.module_of(source)) is not None:
                pending.append(other)
    # In a cycle of imports, a module that is still running has been left out.
    if not interpreter.met_cycle:
        module.exports = exports
    return exports
