"""`jaxlint lsp`."""

from __future__ import annotations

import argparse
import importlib.util

from jaxlint.source.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="talk over stdin and stdout, as always; some editors pass this"
    )


def run(arguments: argparse.Namespace) -> int:
    if importlib.util.find_spec("pygls") is None:
        raise UsageError("the language server needs pygls: install jaxlint-sharp with its `lsp` extra")
    from jaxlint.frontends.lsp.server import serve

    return serve()
