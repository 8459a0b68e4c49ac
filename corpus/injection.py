"""Inject faults into pinned releases, one at a time and in memory, and print the share that is found.

    python corpus/injection.py [core] [wider] [further] [--cap 100] [--seed 0] [--misses]

A fault is found if the edit adds a finding of its family, in the edited file or in the file that traces it.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

import groups
from injected_faults import FAULTS
from shipped import family
from traced_code import Package

from jaxlint import Checker


class Injection(NamedTuple):
    release: Path
    path: Path
    line: int
    kind: str
    replacement: str
    text: str
    files_to_check: frozenset[Path]


def sample(folders: Iterable[Path], cap: int, seed: int) -> list[Injection]:
    """At most `cap` injections of each kind, taken from the releases in turn so that none dominates."""
    generator = random.Random(seed)
    candidates = defaultdict(list)
    for folder in folders:
        functions = Package(folder).functions
        for kind, fault in FAULTS.items():
            sites = [(scope, edit) for scope in functions for edit in fault.edits(scope)]
            injections = []
            for scope, edit in generator.sample(sites, min(cap, len(sites))):
                path, text = scope.module.path, edit.applied(scope.module)
                files = frozenset({path, scope.traced_from or path})
                injections.append(Injection(folder, path, edit.node.lineno, kind, edit.text, text, files))
            candidates[kind].append(injections)
    in_turn = (list(filter(None, chain(*zip_longest(*lists)))) for lists in candidates.values())
    return sorted((injection for kind in in_turn for injection in kind[:cap]), key=lambda i: i[:5])


def outcomes(injections: Iterable[Injection]) -> Iterator[tuple[Injection, bool]]:
    """Each injection into one release, and whether it is found."""
    checker = Checker()

    def families(files: frozenset[Path]) -> Counter[str]:
        return Counter(family(finding) for file in files for finding in checker.check(file).findings)

    families_unedited = cache(families)
    for injection in injections:
        before = families_unedited(injection.files_to_check)
        checker.update(injection.path, injection.text)
        added = families(injection.files_to_check) - before
        checker.update(injection.path)
        yield injection, FAULTS[injection.kind].family in added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    groups.add_arguments(parser)
    parser.add_argument("--cap", type=int, default=100, help="the most injections of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list the faults that are not found")
    arguments = parser.parse_args()
    if arguments.cap < 1:
        parser.error("--cap must be at least 1")
    folders = [folder for name in arguments.groups for folder in groups.folders(name, arguments.clones)]
    results = defaultdict(list)
    for _, injections in groupby(sample(folders, arguments.cap, arguments.seed), lambda i: i.release):
        for injection, found in outcomes(injections):
            name = FAULTS[injection.kind].family
            for row in ((name, injection.kind), (name, "all"), ("all", "all")):
                results[row].append(found)
            if arguments.misses and not found:
                place = f"{injection.path.relative_to(injection.release.parent)}:{injection.line}"
                print(f"missed {injection.kind} {place}: {injection.replacement[:100]}", flush=True)
    print("| Family | Fault | Injected | Found | Share |\n|---|---|---|---|---|")
    for (name, kind), found in sorted(results.items()):
        print(f"| {name} | {kind} | {len(found)} | {sum(found)} | {sum(found) / len(found):.0%} |")


if __name__ == "__main__":
    main()
