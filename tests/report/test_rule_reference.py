"""The rules' docstrings, and the page that is made from them."""

import re
from pathlib import Path

import pytest

from jaxlint.report.reference import generated_pages
from jaxlint.rules.catalogue import all_rules


@pytest.mark.parametrize("name", generated_pages())
def test_the_page_is_current(name):
    page = Path(__file__).parents[2] / "docs" / name
    assert page.read_text(encoding="utf-8") == generated_pages()[name], "run `make docs`"


def test_codes_and_names_are_unique():
    rules = all_rules()
    assert len({rule.code for rule in rules}) == len({rule.name for rule in rules}) == len(rules)


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.code)
def test_documentation_has_a_summary_and_the_headings(rule):
    assert rule.summary.endswith(".")
    headings = re.findall(r"^## (.+)", rule.documentation, re.MULTILINE)
    assert headings[:3] == ["Why it matters", "Example", "Instead"]
