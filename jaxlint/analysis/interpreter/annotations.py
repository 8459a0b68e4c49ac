"""What an annotation says of a value."""

from __future__ import annotations

import ast

from jaxlint.analysis.detect.shapes.annotations import declared_aval
from jaxlint.analysis.interpreter.names import global_value
from jaxlint.analysis.libraries.registry import BASES, HINTS, member_of
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.machine.instances import library_class
from jaxlint.analysis.values import facts
from jaxlint.analysis.values.base import NONE, Choice, Data, External, Namespace, Value
from jaxlint.analysis.values.cells import PERMANENT
from jaxlint.analysis.values.classes import Class
from jaxlint.analysis.values.modules import Module
from jaxlint.analysis.values.sites import last_name

_KEY = Data("key")


def hint(annotation: ast.expr, module: Module, frame: Frame) -> Value | None:
    if annotation in module.hints:
        return module.hints[annotation]
    found = _read(annotation, module, frame)
    if module.scope.serial == PERMANENT:
        module.hints[annotation] = found
    return found


def _read(node: ast.expr, module: Module, frame: Frame) -> Value | None:
    if isinstance(node, ast.Constant):
        return _read_text(node.value, node, module, frame) if isinstance(node.value, str) else None
    if isinstance(node, ast.BinOp):
        return _union([node.left, node.right], module, frame)
    value = _resolve(node.value if isinstance(node, ast.Subscript) else node, module, frame)
    if isinstance(value, Class):
        return None if _is_interface(value) else value
    if not isinstance(value, External):
        return None
    if isinstance(node, ast.Subscript):
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if value.name == "typing.Optional":
            return _union([*parts, ast.Constant(None)], module, frame)
        if value.name == "typing.Union":
            return _union(parts, module, frame)
        if value.name == "jaxtyping.Key":
            return _KEY
        if parts and value.name == "typing.Annotated":
            return _read(parts[0], module, frame)
        if parts and value.name.startswith("jaxtyping.") and value.name != "jaxtyping.PyTree":
            return _with_axes(_read(parts[0], module, frame), value.name.rpartition(".")[2], parts[-1])
    style = BASES.get(value.name)
    if style is not None and style.base_fields:
        return library_class(value.name.rpartition(".")[2], style, module, node)
    return HINTS.get(value.name)


def _with_axes(array: Value | None, dtype: str, axes: ast.expr) -> Value | None:
    """jaxtyping's `Float[Array, "batch 3"]`."""
    if not isinstance(array, Data) or array.kind != "array":
        return array
    text = axes.value if isinstance(axes, ast.Constant) and isinstance(axes.value, str) else "..."
    # An alias that has axes of its own gets more in front.
    aval = declared_aval(dtype, text) if array.aval is None else None
    return Data("array", fact=facts.MASK if dtype == "Bool" else None, aval=aval)


def _is_interface(cls: Class) -> bool:
    """A protocol or an enumeration says nothing useful of an object's attributes."""
    bases = (base.name for ancestor in cls.ancestors for base in ancestor.bases if isinstance(base, External))
    return cls.is_enumeration or any(name in ("typing.Protocol", "typing.TypedDict") for name in bases)


def _placed(text: str, quoted: ast.expr) -> ast.expr:
    """The expression in a quoted annotation, with the position of the quotes."""
    expression = ast.parse(text.strip(), mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, quoted)
    return expression


def _read_text(text: str, quoted: ast.expr, module: Module, frame: Frame) -> Value | None:
    try:
        return _read(_placed(text, quoted), module, frame) if len(text) < 200 else None
    except (SyntaxError, ValueError):
        return None


def _union(parts: list[ast.expr], module: Module, frame: Frame) -> Value | None:
    others = [part for part in parts if not (isinstance(part, ast.Constant) and part.value is None)]
    found = _read(others[0], module, frame) if len(others) == 1 else None
    return Choice((NONE, found)) if isinstance(found, Class) and len(parts) > 1 else found


def _resolve(node: ast.expr, module: Module, frame: Frame) -> Value | None:
    if isinstance(node, ast.Name):
        if node.id in module.volatile:
            return None
        return module.constants.get(node.id) or global_value(node.id, module, frame, node)
    owner = _resolve(node.value, module, frame) if isinstance(node, ast.Attribute) else None
    if isinstance(owner, External):
        return member_of(owner.name, last_name(node))
    return frame.run.interpreter.member(owner, last_name(node)) if isinstance(owner, Namespace) else None
