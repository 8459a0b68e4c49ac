"""A row of the table of operations: its signature, its rules and its facts."""

from __future__ import annotations

from ast import literal_eval
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

from jaxlint.analysis.avals.call import DTypeRule, ResultRule, ShapeRule
from jaxlint.analysis.avals.operands import Operand

JNP, LAX, NN, RANDOM = "jax.numpy", "jax.lax", "jax.nn", "jax.random"
# The prefix of methods that have no function of the same signature.
METHOD = "jax.Array"
T = TypeVar("T")


class Signature(NamedTuple):
    positional: tuple[str, ...]
    # The names that a keyword may have.
    named: frozenset[str]
    defaults: Mapping[str, Operand]
    rest: str | None
    rest_keywords: str | None


@cache
def _parse(text: str) -> Signature:
    """Read Python's syntax for parameters, with spaces for commas."""
    positional, named, defaults = [], [], {}
    rest = rest_keywords = None
    keyword_only = False
    for word in text.split():
        name, _, default = word.partition("=")
        if name.startswith("**"):
            rest_keywords = name[2:]
        elif name.startswith("*"):
            rest, keyword_only = name[1:] or None, True
        else:
            named.append(name)
            if not keyword_only:
                positional.append(name)
            if default:
                defaults[name] = literal_eval(default)
    return Signature(tuple(positional), frozenset(named), defaults, rest, rest_keywords)


class Row(NamedTuple):
    """One operation. Its `result` rule, if any, gives the whole answer; otherwise that is one array."""

    name: str
    # A row may leave out the last parameters. A call that uses one has an unknown result.
    parameters: str
    shape: ShapeRule | None
    dtype: DTypeRule | None
    result: ResultRule | None
    # The parameters that must be concrete.
    static: tuple[str, ...]
    # The keyword without which the result's size depends on the first argument's values.
    sized_by: str | None
    gives_mask: bool
    # The result is discrete, or its derivative is always zero.
    no_derivative: bool
    # A list or a tuple is refused as the first argument.
    rejects_list: bool

    @property
    def signature(self) -> Signature:
        return _parse(self.parameters)

    def position(self, parameter: str) -> int | None:
        """Where a parameter stands; `None` if only a keyword can give it."""
        positional = self.signature.positional
        return positional.index(parameter) if parameter in positional else None

    def bind(self, args: Sequence[T], keywords: Mapping[str, T]) -> dict[str, T]:
        """The arguments by name, of any type. Defaults and what `*args` collects are left out."""
        return {**dict(zip(self.signature.positional, args, strict=False)), **keywords}


ROWS: dict[str, Row] = {}


def op(
    module: str,
    names: str,
    parameters: str,
    *,
    shape: ShapeRule | None = None,
    dtype: DTypeRule | None = None,
    result: ResultRule | None = None,
    static: str = "",
    sized_by: str | None = None,
    gives_mask: bool = False,
    no_derivative: bool = False,
    rejects_list: bool = False,
) -> None:
    """Add a row for each of `names`."""
    facts = (tuple(static.split()), sized_by, gives_mask, no_derivative or gives_mask, rejects_list)
    for short_name in names.split():
        name = f"{module}.{short_name}"
        if name in ROWS:
            raise ValueError(f"{name} has two rows")
        ROWS[name] = Row(name, parameters, shape, dtype, result, *facts)


# An operation whose first argument is an array, and cannot be a list.
array_op = partial(op, rejects_list=True)
