"""The tables that `corpus/api_history/generate.py` writes, read when first needed."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

Version = tuple[int, ...]
_WORD = re.compile(r"\w+")
_KEYWORD = re.compile(r"[(,\n][ \t]*(\w+) *=")


class Change(NamedTuple):
    # A dotted name, or `function(keyword)`.
    name: str
    # "name", "keyword", "module" if an attribute of that name lives on, or "import" from such a module.
    kind: str
    deprecated: str = ""
    removed: str = ""
    replacement_since: str = ""
    # An exact one: a dotted name, a keyword, or the index of an argument that is now positional.
    replacement: str = ""
    advice: str = ""

    @property
    def library(self) -> str:
        return self.name.partition(".")[0]


def number(version: str) -> Version:
    return tuple(map(int, version.split(".")))


def _rows(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines[1:]]


@cache
def changes() -> dict[tuple[str, str], Change]:
    """By name and kind."""
    return {(row[0], row[1]): Change(*row) for row in _rows("changes.tsv")}


@cache
def releases(library: str) -> dict[Version, Version]:
    """Each release, oldest first, with the oldest JAX that it accepts."""
    return {number(row[1]): number(row[2]) for row in _rows("releases.tsv") if row[0] == library}


@cache
def _by_last_word() -> dict[str, list[list[str]]]:
    index: dict[str, list[list[str]]] = {}
    for name, _ in changes():
        words = name.replace(")", "=").replace("(", ".").split(".")
        # Such as `jax.numpy.jax`, which every file would seem to spell.
        if words[-1] == words[0]:
            words[-1] = f".{words[0]}"
        index.setdefault(words[-1], []).append(words)
    return index


def may_concern(text: str) -> bool:
    """Whether a text has all the words of any name in the table."""
    words = {*_WORD.findall(text), *(f"{keyword}=" for keyword in _KEYWORD.findall(text))}
    words.update(word for word in (".jax", ".flax", ".optax") if word in text)
    index = _by_last_word()
    return any(words.issuperset(name) for word in index.keys() & words for name in index[word])
