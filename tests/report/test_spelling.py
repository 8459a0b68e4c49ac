"""The spelling in which baselines hold code."""

import pytest

from jaxlint.report.spelling import normal_spelling


@pytest.mark.parametrize(
    ("code", "following", "expected"),
    [
        ("a +  # why\n (b)", [], "a + b"),
        ("(a + b) * 1E1", [], "(a + b) * 10.0"),
        ("return (u'a' \"#b\")", [], "return 'a#b'"),
        ("def f(  # why", ["    a,", "", "    b=1.,", "):", "    return a"], "def f(a, b=1.0):"),
        ("elif (a): return 1", [], "if a:"),
        ("match (a):", ["    case 1: pass"], "match a:"),
        ("# jaxlint: ignore", ["a"], "# jaxlint: ignore"),
        ("1:2", ["a"], "1:2"),
    ],
)
def test_code_has_one_spelling(code, following, expected):
    assert normal_spelling(code, following) == expected
    assert normal_spelling(expected) == expected
