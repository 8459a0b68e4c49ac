"""The manual's generated pages. `make docs` runs this module to write them into docs/."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from jaxlint.analysis.detect.conventions import CONVENTIONS
from jaxlint.rules.base import Rule
from jaxlint.rules.catalogue import all_rules

_CODE_BLOCK_OR_HEADING = re.compile(r"^```.*?^```|^(?P<heading>#+ )", re.MULTILINE | re.DOTALL)
_INTRODUCTION = """\
# Rules

<!-- Generated from the rules' docstrings by `make docs`. -->

`jaxlint check` applies JAX0xx to JAX7xx; `jaxlint run` and `jaxlint verify` apply JAX8xx and JAX9xx.
`jaxlint explain RULE` prints a section of this page. [Configuration](configuration.md)
turns rules on and off. The severity here is a rule's highest: a finding that rests on an assumption, or that
may be meant, is a warning.

| Rule | Family | Severity | Finds |
|---|---|---|---|
"""
_CONVENTIONS = """\
# Naming conventions

<!-- Generated from jaxlint/analysis/detect/conventions.py by `make docs`. -->

No name, comment or import alias creates a finding. Where values leave a question open, these conventions can
silence one. Each matches whole words: `eval_key` and `evalKey` hold `eval`, and `medieval` does not.

| Name of | Words | Taken to mean |
|---|---|---|
"""
_PRIVATE = """
A method whose name starts with `_` may be a constructor's helper, and so may assign to a frozen object.
"""


def rule_page(rule: Rule) -> str:
    summary, _, details = rule.documentation.strip().partition("\n")
    facts = f"Family: {rule.family}. Severity: {rule.severity}."
    if rule.opt_in:
        facts += f" Off unless selected: `--extend-select {rule.code}`."
    return f"# {rule.code} {rule.name}\n\n{summary}\n\n{facts}\n\n{details.strip()}\n"


def rule_reference() -> str:
    rows = "".join(map(_table_row, all_rules()))
    return "\n".join([_INTRODUCTION + rows, *(_demoted(rule_page(rule)) for rule in all_rules())])


def conventions_page() -> str:
    rows = (
        f"| {bearer} | {', '.join(f'`{word}`' for word in sorted(words))} | {meaning} |\n"
        for bearer, meaning, words in CONVENTIONS
    )
    return _CONVENTIONS + "".join(rows) + _PRIVATE


def generated_pages() -> dict[str, str]:
    return {"rules.md": rule_reference(), "conventions.md": conventions_page()}


def _table_row(rule: Rule) -> str:
    link = f"[{rule.code} {rule.name}](#{rule.code.lower()}-{rule.name})"
    severity = f"{rule.severity}, opt-in" if rule.opt_in else rule.severity
    summary = rule.summary.replace("|", "\\|")
    return f"| {link} | {rule.family} | {severity} | {summary} |\n"


def _demoted(markdown: str) -> str:
    return _CODE_BLOCK_OR_HEADING.sub(
        lambda match: f"#{match[0]}" if match["heading"] else match[0], markdown
    )


if __name__ == "__main__":
    for name, page in generated_pages().items():
        Path(sys.argv[1], name).write_bytes(page.encode())
