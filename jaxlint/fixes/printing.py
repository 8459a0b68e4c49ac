"""JAX101 and JAX302: print a tracer's value with `jax.debug.print`."""

from __future__ import annotations

import ast
import io
import string
import tokenize

from jaxlint.findings import Finding
from jaxlint.fixes.edits import Edit, Fix
from jaxlint.fixes.evidence import Evidence
from jaxlint.fixes.imports import builtin_name, imported_name, is_within, spell
from jaxlint.fixes.syntax import Syntax

_LARGEST_INT32 = 2**31 - 1


class _NotMechanicalError(Exception):
    pass


def fix_print(evidence: Evidence, finding: Finding) -> Fix | None:
    """Never safe: the `print` works today, and the callback changes the output and stops `jax.export`."""
    return _debug_print(evidence, evidence.syntax.spanned(finding), always_raises=False)


def fix_printed_conversion(evidence: Evidence, finding: Finding) -> Fix | None:
    """For a tracer that is converted only to be printed: `print(f"{x:.2f}")` or `print(x.item())`."""
    syntax = evidence.syntax
    value = syntax.spanned(finding)
    if value is None or not isinstance(statement := syntax.statement(value), ast.Expr):
        return None
    parent, array = syntax.parent(value), _unconverted(syntax, value)
    if array is value:
        is_removed = _has_format_spec(parent) and not _converts(syntax, value)
    else:
        is_removed = isinstance(parent, ast.FormattedValue) or parent is statement.value
    return _debug_print(evidence, statement.value, evidence.is_traced(array)) if is_removed else None


def _has_format_spec(field: ast.AST | None) -> bool:
    """Whether a field of an f-string formats the value itself, which a tracer refuses."""
    match field:
        case ast.FormattedValue(conversion=-1, format_spec=ast.JoinedStr(parts)):
            return any(isinstance(part, ast.Constant) and part.value for part in parts)
    return False


def _converts(syntax: Syntax, value: ast.expr) -> bool:
    """Whether `value` is a conversion that `jax.debug.print` cannot stand in for, such as `int(x)`."""
    match value:
        case ast.Call(ast.Attribute(_, "item" | "tolist")):
            return True
        case ast.Call(function):
            is_builtin = builtin_name(syntax, function) not in (None, "abs", "sum")
            return is_builtin or is_within(imported_name(syntax, function), "math", "cmath")
    return False


def _debug_print(evidence: Evidence, call: ast.expr | None, always_raises: bool) -> Fix | None:
    syntax = evidence.syntax
    if not isinstance(call, ast.Call) or builtin_name(syntax, call.func) != "print":
        return None
    spelling = spell(syntax, "jax.debug.print", call)
    if spelling is None or not isinstance(syntax.parent(call), ast.Expr) or _has_comment(syntax.text(call)):
        return None
    values: list[ast.expr] = []
    try:
        template = _separator(call).join([_template(syntax, argument, values) for argument in call.args])
        fields = [field for _, field, _, _ in string.Formatter().parse(template)]
    except (_NotMechanicalError, ValueError):
        return None
    # After an escaped brace that comes before the first field, JAX takes the whole template for plain text.
    if not values or not fields or fields[0] is None:
        return None
    # Escapes in the source may stand for characters that the file's encoding lacks.
    literal = _quoted(template, ascii_only=syntax.text(call).isascii())
    arguments = ", ".join([literal, *(_source(syntax, value) for value in values)])
    edit = Edit(syntax.start(call), syntax.end(call), f"{spelling.text}({arguments})")
    safe = (
        always_raises
        and spelling.is_harmless
        # The callback turns every other value into an array, or refuses it.
        and all(evidence.is_traced(value) or evidence.is_array(value) for value in values)
        and evidence.error_is_fatal(call)
    )
    return Fix(f"Use `{spelling.text}`", safe, (edit,), spelling.new_import)


def _source(syntax: Syntax, value: ast.expr) -> str:
    """In an f-string, Python 3.11 can misplace an expression, and a tuple needs no parentheses."""
    in_f_string = any(isinstance(outer, ast.JoinedStr) for outer in syntax.ancestors(value))
    return ast.unparse(value) if in_f_string else syntax.text(value)


def _separator(call: ast.Call) -> str:
    separator = " "
    for keyword in call.keywords:
        match keyword:
            case ast.keyword("sep", ast.Constant(str(text))):
                separator = _escaped(text)
            case ast.keyword("flush", ast.Constant()):
                pass
            case _:
                raise _NotMechanicalError
    return separator


def _template(syntax: Syntax, node: ast.expr, values: list[ast.expr]) -> str:
    """The format string that prints `node`; what its fields take is added to `values`."""
    match node:
        case ast.Constant(value):
            return _escaped(str(value))
        case ast.JoinedStr(parts):
            return "".join(_template(syntax, part, values) for part in parts)
        case ast.FormattedValue(value, conversion, specification):
            parts = specification.values if isinstance(specification, ast.JoinedStr) else []
            if not all(isinstance(part, ast.Constant) for part in parts):
                raise _NotMechanicalError
            values.append(_plain(syntax, value))
            flag = f"!{chr(conversion)}" if conversion > 0 else ""
            return "{" + flag + "".join(":" + _template(syntax, part, values) for part in parts) + "}"
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), arguments, []):
            # Numbered fields would point at other values once this is joined to more text.
            if text.count("{}") + text.count("{:") + text.count("{!") != len(arguments) or "{{" in text:
                raise _NotMechanicalError
            values += [_plain(syntax, argument) for argument in arguments]
            return text
    values.append(_plain(syntax, node))
    return "{}"


def _plain(syntax: Syntax, value: ast.expr) -> ast.expr:
    """Refuse a value that is turned into text on the way, which would still happen while tracing."""
    for node in ast.walk(value):
        match node:
            case (
                ast.Starred()
                | ast.GeneratorExp()
                | ast.JoinedStr()
                | ast.Call(ast.Name("str" | "repr" | "format") | ast.Attribute(_, "format" | "join"))
                | ast.BinOp(ast.Constant(str()))
                | ast.BinOp(_, _, ast.Constant(str()))
            ):
                raise _NotMechanicalError
    if _fits_no_array(syntax, value):
        raise _NotMechanicalError
    return _unconverted(syntax, value)


def _fits_no_array(syntax: Syntax, value: ast.expr) -> bool:
    """Whether `jax.debug.print` is sure to refuse the value: a class, or an integer of over 32 bits."""
    sources: list[ast.expr | None] = [value]
    if isinstance(value, ast.Name):
        sources += map(syntax.assigned, syntax.bindings(value.id, value))
    for source in sources:
        match source:
            case ast.Constant(int(number)) if number > _LARGEST_INT32:
                return True
            case ast.Call(function) if builtin_name(syntax, function) in ("type", "id"):
                return True
    return False


def _unconverted(syntax: Syntax, value: ast.expr) -> ast.expr:
    match value:
        case ast.Call(function, [array], []) if builtin_name(syntax, function) == "float":
            return array
        case ast.Call(ast.Attribute(array, "item"), [], []):
            return array
    return value


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _quoted(text: str, ascii_only: bool) -> str:
    literal = ascii(text) if ascii_only else repr(text)
    return literal if '"' in text or "'" in text else f'"{literal[1:-1]}"'


def _has_comment(code: str) -> bool:
    return any(
        token.type == tokenize.COMMENT for token in tokenize.generate_tokens(io.StringIO(code).readline)
    )
