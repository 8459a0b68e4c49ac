"""The naming conventions that the analysis respects. Each can silence a finding, and none can create one.

A convention matches whole words: `eval_key` and `evalKey` hold the word `eval`, and `medieval` does not.
docs/conventions.md is generated from this module.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@cache
def words_in(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name))


class Convention(NamedTuple):
    # What bears the name, and what the name is taken to say, as the manual words them.
    bearer: str
    meaning: str
    words: frozenset[str]

    def matches(self, name: str) -> bool:
        return not self.words.isdisjoint(words_in(name))


CONVENTIONS: list[Convention] = []


def _convention(bearer: str, meaning: str, words: str) -> Convention:
    CONVENTIONS.append(Convention(bearer, meaning, frozenset(words.split())))
    return CONVENTIONS[-1]


KEEPS_KEY = _convention(
    "A function that is out of sight",
    "It stores, shows, converts or checks a key, and draws nothing. So does a capitalised name: a class.",
    "replace append extend insert put add set get pop setdefault save dump write log info debug warn warning "
    "error print format assert check validate is to as copy clone fold shard replicate unreplicate shape "
    "class cls bind carry create send callback constraint partial convert restore reshape broadcast tabulate "
    "summary serialize serialise",
)
INITIALISES = _convention(
    "A method, or a function that is out of sight",
    "It makes initial parameters, which may share a key, from inputs whose values do not matter.",
    "init initialize initialise",
)
DUMMY_SOURCE = _convention(
    "An object that is out of sight", "Its samples are dummy inputs, as a Gym space's are.", "space"
)
EVALUATION_OFF = _convention(
    "A keyword that is given `False`", "The call evaluates a model, and draws nothing.", "train training"
)
EVALUATION_ON = _convention(
    "A keyword that is given `True`",
    "The call evaluates a model, and draws nothing.",
    "deterministic inference eval",
)
FIXED_KEY = _convention(
    "A key",
    "It is the same each time, so that results can be compared.",
    "eval val valid validation test fixed",
)
RUNS_ONCE = _convention(
    "A function or method",
    "It runs once, or is meant to repeat its result, so it may use a fixed key.",
    "init initialize initialise initial setup build reset test create",
)
COMPARES = _convention(
    "A function",
    "It compares two results, which are meant to come from one key.",
    "allclose isclose close equal",
)
EXPECTS_ERROR = _convention("A function or context manager", "The code inside is meant to raise.", "raises")
COUNTS_TRACES = _convention(
    "A counter",
    "It counts traces on purpose.",
    "trace traces traced tracing retrace retraces compile compiles compiled compilation compilations "
    "recompile recompiles",
)
HOLDS_REF = _convention("A variable", "It may be a mutable Ref, and not an array.", "ref refs")
FRAMEWORK_VARIABLE = _convention(
    "An attribute of an object that is out of sight",
    "The object may be a framework's variable, which may be written under a transform.",
    "value",
)
COMPILES = _convention("A flag", "Code that runs only if it is false is never traced.", "jit")
RUNS_EAGERLY = _convention(
    "A flag", "Code that runs only if it is true is never traced. So with `no_jit` and its like.", "eager"
)
_NEGATIONS = frozenset(("no", "not", "disable", "disabled", "without"))


def is_class_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper()


def is_private(name: str) -> bool:
    return name.startswith("_")


def eager_setting(flag: str) -> bool | None:
    """The value with which a flag such as `use_jit` or `eager` keeps code from being compiled."""
    if not (COMPILES.matches(flag) or RUNS_EAGERLY.matches(flag)):
        return None
    return COMPILES.matches(flag) != _NEGATIONS.isdisjoint(words_in(flag))
