"""SARIF 2.1.0, as GitHub's code scanning reads it."""

from __future__ import annotations

import os
import re
from typing import Any, TextIO
from urllib.parse import quote

from jaxlint.findings import Finding, Related
from jaxlint.report.excerpts import Excerpts, fingerprints
from jaxlint.report.json_format import write_json
from jaxlint.report.places import file_line, message_with_cell, repository_path
from jaxlint.report.reference import rule_page
from jaxlint.report.results import Results
from jaxlint.report.text import printable
from jaxlint.rules.base import Rule
from jaxlint.rules.catalogue import all_rules
from jaxlint.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MAX_DESCRIPTION = 1024
_WHY = re.compile(r"^## Why it matters\n(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)


def write(results: Results, stream: TextIO) -> None:
    identities = fingerprints(results.findings, Excerpts(results.contents))
    driver = {"name": "jaxlint", "version": __version__, "rules": list(map(_rule, all_rules()))}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, results.findings, identities)),
    }
    write_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, stream)


def _rule(rule: Rule) -> dict[str, Any]:
    description = " ".join(" ".join([rule.summary, *_WHY.findall(rule.documentation)]).split())
    page = _without_placeholders(rule_page(rule))
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": _without_placeholders(rule.summary)},
        "fullDescription": {"text": _without_placeholders(description)[:_MAX_DESCRIPTION]},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": rule.severity, "enabled": not rule.opt_in},
        "properties": {"tags": [rule.family]},
    }


def _result(finding: Finding, fingerprint: str) -> dict[str, Any]:
    remedy = f". Help: {finding.help}" if finding.help else ""
    result: dict[str, Any] = {
        "ruleId": finding.code,
        "level": finding.severity,
        "message": _message(message_with_cell(finding) + remedy),
        "locations": [{"physicalLocation": _physical(finding)}],
        "partialFingerprints": {"jaxlint/v1": fingerprint},
    }
    if finding.related:
        result["relatedLocations"] = [{"id": n, **_step(place)} for n, place in enumerate(finding.related, 1)]
        steps = [{"location": _step(place)} for place in _flow(finding)]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _flow(finding: Finding) -> list[Finding | Related]:
    """From the farthest cause to the fault."""
    fault = finding.related[:1] if finding.fault_elsewhere else ()
    return [*reversed(finding.related[len(fault) :]), finding, *fault]


def _step(place: Finding | Related) -> dict[str, Any]:
    return {"physicalLocation": _physical(place), "message": _message(message_with_cell(place))}


def _physical(place: Finding | Related) -> dict[str, Any]:
    region = {"startLine": max(file_line(place), 1)}
    if place.cell is None:
        region["startColumn"] = max(place.column, 1)
        if isinstance(place, Finding):
            region |= {"endLine": max(place.end_line, 1), "endColumn": max(place.end_column, 1)}
    return {"artifactLocation": {"uri": quote(os.fsencode(repository_path(place.path)))}, "region": region}


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link even in plain text, and users' code can have that shape."""
    text = _without_placeholders(printable(text))
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
