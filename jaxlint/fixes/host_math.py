"""JAX302 and JAX303: call `jax.numpy` on a tracer, in place of `math` or NumPy."""

from __future__ import annotations

import ast
from typing import NamedTuple

from jaxlint.findings import Finding
from jaxlint.fixes.edits import Edit, Fix
from jaxlint.fixes.evidence import Evidence
from jaxlint.fixes.imports import imported_name, spell
from jaxlint.fixes.operations import members
from jaxlint.fixes.syntax import Comprehension


class Twin(NamedTuple):
    """The function of `jax.numpy` that gives the same result, for the calls in which it does."""

    name: str
    positional: range
    keywords: frozenset[str]
    takes_sequence: bool


def _twins(
    module: str, names: str, least: int, most: int, keywords: str = "", takes_sequence: bool = False
) -> dict[str, Twin]:
    return {
        f"{module}.{name}": Twin(name, range(least, most + 1), frozenset(keywords.split()), takes_sequence)
        for name in names.split()
    }


_SHARED = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh fabs degrees radians"
TWINS = {
    # Not `floor`, `ceil` or `isnan`: code needs their Python result for a size or a branch.
    **_twins("math", f"{_SHARED} asin acos atan asinh acosh atanh", 1, 1),
    **_twins("math", "atan2 hypot copysign fmod", 2, 2),
    "math.pow": Twin("float_power", range(2, 3), frozenset(), False),
    **_twins("numpy", f"{_SHARED} arcsin arccos arctan arcsinh arccosh arctanh deg2rad rad2deg sinc", 1, 1),
    **_twins("numpy", "abs absolute square sign negative floor ceil trunc rint conj logical_not", 1, 1),
    **_twins("numpy", "isnan isinf isfinite nan_to_num ravel copy atleast_1d atleast_2d trace", 1, 1),
    **_twins("numpy", "add subtract multiply divide floor_divide mod power maximum minimum", 2, 2),
    **_twins("numpy", "arctan2 hypot logaddexp logical_and logical_or logical_xor equal isclose", 2, 2),
    **_twins("numpy", "dot matmul inner outer vdot kron linalg.solve", 2, 2),
    **_twins("numpy", "where interp", 3, 3),
    **_twins("numpy", "clip", 3, 3),
    **_twins("numpy", "median nanmean nansum nanmax nanmin count_nonzero", 1, 2, "axis keepdims"),
    **_twins("numpy", "sort flip", 1, 2, "axis"),
    **_twins("numpy", "diff", 1, 3, "n axis"),
    **_twins("numpy", "diag tril triu", 1, 2, "k"),
    **_twins("numpy", "zeros_like ones_like", 1, 2, "dtype"),
    **_twins("numpy", "linalg.norm", 1, 4, "ord axis keepdims"),
    **_twins("numpy", "linalg.inv linalg.det linalg.cholesky fft.fft fft.ifft fft.rfft fft.fft2", 1, 1),
    **_twins("numpy", "array asarray", 1, 2, "dtype", takes_sequence=True),
    **_twins("numpy", "stack concatenate", 1, 2, "axis", takes_sequence=True),
    **_twins("numpy", "hstack vstack column_stack", 1, 1, takes_sequence=True),
    **_twins("numpy", "expand_dims", 1, 2, "axis"),
    **_twins("numpy", "roll", 1, 3, "shift axis"),
}
# These raise on a tracer, but can accept `None` or a dict of tracers, which `jax.numpy` refuses.
TAKING_ANY_OBJECT = members(
    "numpy",
    "array asarray atleast_1d atleast_2d clip column_stack copy count_nonzero diag equal expand_dims hstack "
    "interp linalg.norm logical_and logical_not logical_or nan_to_num nanmax nanmin nansum ones_like ravel "
    "roll sort stack tril triu vstack where zeros_like",
)
# Some calls of these work on a tracer.
TAKING_TRACERS = members("numpy", "diff flip")


def fix_host_math(evidence: Evidence, finding: Finding) -> Fix | None:
    syntax = evidence.syntax
    call = syntax.spanned(finding)
    if not isinstance(call, ast.Call) or call.func.lineno != call.func.end_lineno:
        return None
    twin = TWINS.get(imported_name(syntax, call.func) or "")
    if twin is None or not _fits(twin, call):
        return None
    spelling = spell(syntax, f"jax.numpy.{twin.name}", call)
    if spelling is None:
        return None
    edit = Edit(syntax.start(call.func), syntax.end(call.func), spelling.text)
    # A caller that passes a plain number would get another dtype and range, or a tracer for a size.
    safe = spelling.is_harmless and _always_raises(evidence, call) and evidence.error_is_fatal(call)
    return Fix(f"Use `{spelling.text}`", safe, (edit,), spelling.new_import)


def _always_raises(evidence: Evidence, call: ast.Call) -> bool:
    """Whether an operand of the call is a tracer, whoever calls the function around it."""
    function = imported_name(evidence.syntax, call.func) or ""
    operands = call.args[: TWINS[function].positional.start]
    if isinstance(operands[0], ast.List | ast.Tuple):
        operands = operands[0].elts
    return function not in TAKING_TRACERS and any(
        evidence.is_traced(operand) and (function not in TAKING_ANY_OBJECT or evidence.is_array(operand))
        for operand in operands
    )


def _fits(twin: Twin, call: ast.Call) -> bool:
    sequences = any(isinstance(argument, ast.List | ast.Tuple | Comprehension) for argument in call.args)
    return (
        len(call.args) in twin.positional
        and not any(isinstance(argument, ast.Starred) for argument in call.args)
        and all(keyword.arg in twin.keywords for keyword in call.keywords)
        and (twin.takes_sequence or not sequences)
    )
