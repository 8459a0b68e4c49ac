"""Telling a whole program from a library, whose callers may set up anything that it lacks."""

from __future__ import annotations

import ast

from jaxlint.analysis.values.modules import Module


def starting_function(module: Module) -> ast.FunctionDef | None:
    """The function that starts a script which leaves the call to a launcher.

    It is the only one that nothing in the file refers to, it stands last, and it needs no argument.
    """
    body = module.source.tree.body
    last = body[-1] if body else None
    if "." in module.name or not isinstance(last, ast.FunctionDef) or last.decorator_list:
        return None
    if len(last.args.posonlyargs + last.args.args) > len(last.args.defaults) or None in last.args.kw_defaults:
        return None
    used = {node.id for node in ast.walk(module.source.tree) if isinstance(node, ast.Name)}
    unused = [
        node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name not in used
    ]
    return last if unused == [last] else None
