"""Traces a shape program with JAX, and compares what happens with the errors that the analyzer reports."""

import re
import traceback
from typing import NamedTuple

import jax
from array_oracle import FILE, Verdict, lint, run

# Failures that are not about a shape, a dtype or a contract. Whatever is not listed counts as one that is.
_OTHER_ERRORS = (AttributeError, KeyError, NameError, SyntaxError, jax.errors.JAXTypeError)
_OTHER_MESSAGES = re.compile(
    # Python's own, about containers and calls.
    r"(tuple|list) ind(ex|ices)|object is not (subscriptable|callable)|unhashable|can only concatenate"
    r"|can't multiply sequence|bad operand type|object of type .* has no len"
    r"|(unsupported operand type|not supported between).*'(tuple|list|dict|Pair|State|NoneType)'"
    # Something that is no array where one is needed, or an array where a size is.
    r"|requires ndarray or scalar arguments|Shapes must be 1D sequences of concrete.*Tracer"
    r"|Expected a callable|must be callable|should be (a )?callable"
)
_FAMILIES = ("JAX35", "JAX360", "JAX65")
_CALL = re.compile(r"([\w<>]+)\(\) (missing \d+ required|takes |got )")
_GENERATED = re.compile(r"f\d+|<lambda>")


class Failure(NamedTuple):
    line: int | None
    reason: str
    is_fault: bool


def failure_of(text):
    """The programs never read an array's contents, so tracing fails where running would."""
    filtering = jax.config.values["jax_traceback_filtering"]
    # JAX's own frames show whether a transform made a call.
    jax.config.update("jax_traceback_filtering", "off")
    try:
        jax.eval_shape(lambda: run(text))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == FILE]
        reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        is_fault = not isinstance(error, _OTHER_ERRORS) and not _OTHER_MESSAGES.search(reason)
        if call := _CALL.search(reason):
            # The number of arguments is a contract only where a transform calls the program's function.
            is_fault = bool(_GENERATED.fullmatch(call[1])) and frames[-1].filename != FILE
        return Failure(lines[-1] if lines else None, reason, is_fault)
    finally:
        jax.config.update("jax_traceback_filtering", filtering)
    return None


def judge(text, folder):
    return compare(text, failure_of(text), folder)


def compare(text, failure, folder):
    """A fault is found only if `contracts` or `shapes` has an error on the line at which JAX raises."""
    errors = [
        finding for finding in lint(text, folder, "JAX3", "JAX4", "JAX65") if finding.severity == "error"
    ]
    if failure is None:
        if errors:
            return Verdict("false", f"line {errors[0].line}: {errors[0].code} {errors[0].message}")
        return Verdict("sound")
    reason = f"line {failure.line}: {failure.reason}"
    if not failure.is_fault:
        return Verdict("invalid", reason)
    is_found = any(error.line == failure.line and error.code.startswith(_FAMILIES) for error in errors)
    return Verdict("found" if is_found else "missed", reason)
