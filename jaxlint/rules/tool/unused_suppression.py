"""A suppression comment silences nothing.

## Why it matters
A comment that has outlived its fault hides the next one on that line. A comment with a mistyped
rule never worked.

## Example
```python
first, second = jax.random.split(key)
noise = jax.random.normal(first)  # jaxlint: ignore[JAX201]
```

## Instead
Remove the comment, or mend the rule's name.

## Limits
A comment in a function can silence a finding that only a caller in another file brings out, so it
is not reported where that is plausible. To keep a comment in any case, add this rule to it:
`# jaxlint: ignore[JAX201, JAX002]`. Comments that name rules of the verifier are not judged.
"""

from __future__ import annotations

import ast
import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jaxlint.findings import Finding
from jaxlint.rules.base import Rule

if TYPE_CHECKING:
    from jaxlint.source.text import SourceFile

RULE = Rule("JAX002", "unused-suppression", "warning", __doc__)

_NOT_JUDGED = (RULE.code, "JAX8", "JAX9")
# A function's keys are followed whoever calls it.
_INDEPENDENT_OF_CALLERS = ("JAX0", "JAX2")
_HARMLESS = (ast.Name, ast.Constant, ast.BinOp, ast.Tuple, ast.operator, ast.expr_context)


@dataclass(frozen=True, slots=True)
class Suppression:
    """One rule, family or prefix that a comment names, or a comment that names none."""

    line: int
    column: int
    end_column: int
    # As written; empty if the comment covers every rule.
    selector: str
    # None if the selector is no rule's, or the comment is malformed.
    prefix: str | None
    is_noqa: bool = False

    @property
    def is_bare_noqa(self) -> bool:
        """Such a comment is usually meant for another tool."""
        return self.is_noqa and not self.selector


def unused_suppressions(source: SourceFile, unused: Iterable[Suppression]) -> Iterator[Finding]:
    for comment in unused:
        remedy = "remove it from the comment" if comment.selector else "remove the comment"
        if comment.prefix is None and comment.selector:
            message = f"the comment names `{comment.selector}`, which is no rule"
            remedy = "use a code or name that `jaxlint rules` lists"
        elif comment.prefix is None:
            message = "the comment is not a suppression that jaxlint understands"
            remedy = "write `# jaxlint: ignore[JAX201]`, with the rules between the brackets"
        elif comment.prefix.startswith(_NOT_JUDGED) or _may_serve_a_caller(
            source, comment.line, comment.prefix
        ):
            continue
        else:
            message = f"there is no {comment.selector or 'jaxlint'} finding here to suppress"
        place = (source.path, comment.line, comment.column, comment.line, comment.end_column)
        yield Finding(RULE.code, RULE.name, RULE.severity, message, remedy, *place)


def _may_serve_a_caller(source: SourceFile, line: int, prefix: str) -> bool:
    """Whether a call from another file, under a transform, could make the line faulty."""
    if prefix.startswith(_INDEPENDENT_OF_CALLERS) or source.path.suffix == ".ipynb":
        return False
    statements = list(_statements_around(source.tree, line))
    functions = [node for node in statements if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    if not functions or any(map(_is_jitted, functions)):
        return False
    innermost = statements[-1]
    if isinstance(innermost, ast.Return | ast.Pass):
        return not all(node is innermost or isinstance(node, _HARMLESS) for node in ast.walk(innermost))
    if isinstance(innermost, ast.Assign) and not prefix.startswith("JAX1"):
        return not all(node is innermost or isinstance(node, _HARMLESS) for node in ast.walk(innermost))
    return True


def _statements_around(tree: ast.AST, line: int) -> Iterator[ast.AST]:
    """Outermost first."""
    pending = [tree]
    while pending:
        node = pending.pop()
        pending += (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
        for block in (getattr(node, name, []) for name in ("body", "orelse", "finalbody")):
            after = bisect.bisect_right(block, line, key=lambda statement: statement.lineno)
            if after and line <= block[after - 1].end_lineno:
                pending.append(block[after - 1])
                yield block[after - 1]


def _is_jitted(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Then its own file shows all that tracing does to it."""
    parts = (node for decorator in function.decorator_list for node in ast.walk(decorator))
    return any(getattr(node, "attr", None) == "jit" or getattr(node, "id", None) == "jit" for node in parts)
