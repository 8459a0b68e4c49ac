"""Count how many of the faults that shipped in released wheels, listed in shipped.tsv, are found.

    python corpus/shipped.py

A fault is found if a finding of its family, or one of that finding's related places, lies on its lines.
"""

import csv
from collections import Counter
from pathlib import Path

from wheels import unpacked

from jaxlint import Finding, check_paths
from jaxlint.rules.base import HUNDREDS, half_of

FAULTS = Path(__file__).with_name("shipped.tsv")


def family(finding: Finding) -> str:
    return HUNDREDS[int(finding.code[3])][half_of(finding.code)]


def is_found(fault: dict[str, str], folder: Path, findings: tuple[Finding, ...]) -> bool:
    lines = range(int(fault["line_first"]), int(fault["line_last"]) + 1)
    return any(
        place.path == folder / fault["path"] and place.line in lines
        for finding in findings
        if family(finding) == fault["family"]
        for place in (finding, *finding.related)
    )


def main() -> None:
    with FAULTS.open(encoding="utf-8-sig", newline="") as stream:
        faults = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    findings: dict[Path, tuple[Finding, ...]] = {}
    found: Counter[str] = Counter()
    for fault in faults:
        folder = unpacked(fault["package"], fault["version"])
        if folder not in findings:
            findings[folder] = check_paths([folder], jobs=None).findings
        if is_found(fault, folder, findings[folder]):
            found[fault["family"]] += 1
        else:
            print(f"missed {folder.name}/{fault['path']}:{fault['line_first']}: {fault['fault']}")
    for name, total in sorted(Counter(fault["family"] for fault in faults).items()):
        print(f"{name}: {found[name]} of {total}")
    print(f"all: {found.total()} of {len(faults)}")


if __name__ == "__main__":
    main()
