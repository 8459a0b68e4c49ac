"""Mistakes that the user can mend."""

from __future__ import annotations

from collections.abc import Iterable


class UsageError(Exception):
    """A wrong argument, setting or input file. The message is one line that names the cause."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A hint to append to a message, or nothing if no choice is close."""
    import difflib

    by_folded = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_folded, n=1)
    return f" (did you mean {by_folded[close[0]]!r}?)" if close else ""


def short_traceback(error: BaseException) -> str:
    """The last few frames of a bug in jaxlint. The interpreter's whole stack runs to hundreds of lines."""
    import traceback

    return "".join(traceback.format_exception(error, limit=-3, chain=False))
