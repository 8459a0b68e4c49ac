"""What an operation can find wrong with its operands."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

MismatchKind: TypeAlias = Literal[
    "broadcast", "contraction", "reshape", "concatenate", "split", "axis", "rank", "size",
    "index", "update", "dtype", "key", "pattern",
]  # fmt: skip
HazardKind: TypeAlias = Literal["outer-broadcast", "float-into-integer", "overflow", "out-of-bounds"]
# A rule names an operand by its parameter, or by its parameter and its place in that sequence.
Blamed: TypeAlias = str | tuple[str, int]


class Culprit(NamedTuple):
    """An operand as the caller passed it: a position or a keyword, and its place if that is a sequence."""

    argument: int | str
    item: int | None = None


class Mismatch(NamedTuple):
    """JAX is certain to raise. `operands` are in the order in which `message` shows them."""

    kind: MismatchKind
    message: str
    remedy: str
    operands: tuple[Culprit, ...]


class Hazard(NamedTuple):
    """Something that JAX may run without complaint, though it is seldom meant."""

    kind: HazardKind
    message: str
    remedy: str
    operands: tuple[Culprit, ...]


class Refused(Exception):
    """Raised by a rule that finds a mismatch. It never leaves this package."""

    def __init__(self, kind: MismatchKind, message: str, remedy: str, *blamed: Blamed) -> None:
        self.kind, self.message, self.remedy, self.blamed = kind, message, remedy, blamed


class Undecided(Exception):
    """Raised by a rule that needs something that is not known. It never leaves this package."""
