"""`jaxlint explain`."""

from __future__ import annotations

import argparse
import sys

from jaxlint.project.selection import unknown_rule
from jaxlint.report.reference import rule_page
from jaxlint.rules.catalogue import find_rule
from jaxlint.source.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", metavar="RULE", help="a code or a name, such as JAX201 or key-reused")


def run(arguments: argparse.Namespace) -> int:
    rule = find_rule(arguments.rule)
    if rule is None:
        raise UsageError(f"{unknown_rule(arguments.rule, families=False)}; `jaxlint rules` lists them")
    if sys.stdout.isatty():
        from rich.markdown import Markdown

        from jaxlint.report.full import PlainConsole

        console = PlainConsole(sys.stdout)
        console.print(Markdown(rule_page(rule), code_theme="ansi_dark"), width=min(console.width, 110))
    else:
        sys.stdout.write(rule_page(rule))
    return 0
