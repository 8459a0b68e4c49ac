"""Inject faults of structure and shape into pinned code, in memory, and print the share that is found.

    python corpus/type_injection.py draw1 draw2 [--cap 60] [--per-project 4] [--seed 0] [--misses]

A fault is found if the edited file gains a finding of the family `contracts` or `shapes`.
A swap of axes is not always a fault, so the two families are never added up.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby, zip_longest
from pathlib import Path

import groups
from injected_type_faults import FAULTS
from injection import Injection
from traced_code import Package

from jaxlint import Checker, Options

_CODES = ("JAX35", "JAX36", "JAX65")


def _in_project(folder: Path, most: int, generator: random.Random) -> Iterator[tuple[str, list[Injection]]]:
    package = Package(folder)
    scopes = [*(module.scope for module in package.modules.values()), *package.functions]
    for kind, fault in FAULTS.items():
        sites = defaultdict(list)
        for scope in scopes:
            for edit in fault.edits(scope, package):
                sites[scope.module, edit.node].append(edit)
        injections = []
        for module, node in generator.sample(list(sites), min(most, len(sites))):
            edit, path = generator.choice(sites[module, node]), module.path
            text = edit.applied(module)
            injections.append(Injection(folder, path, node.lineno, kind, edit.text, text, frozenset({path})))
        yield kind, injections


def sample(folders: Iterable[Path], cap: int, per_project: int, seed: int) -> list[Injection]:
    """At most `cap` injections of each kind, at different sites, taken from the projects in turn."""
    generator = random.Random(seed)
    candidates = defaultdict(list)
    for folder in folders:
        for kind, injections in _in_project(folder, per_project, generator):
            candidates[kind].append(injections)
    chosen = []
    for lists in candidates.values():
        generator.shuffle(lists)
        chosen += list(filter(None, chain(*zip_longest(*lists))))[:cap]
    return sorted(chosen, key=lambda injection: injection[:5])


def outcomes(injections: Iterable[Injection]) -> Iterator[tuple[Injection, bool]]:
    """Each injection into one project, and whether it is found."""
    checker = Checker(Options(select=_CODES))

    def codes(path: Path) -> Counter[str]:
        return Counter(each.code for each in checker.check(path).findings if each.code.startswith(_CODES))

    codes_unedited = cache(codes)
    for injection in injections:
        before = codes_unedited(injection.path)
        checker.update(injection.path, injection.text)
        added = codes(injection.path) - before
        checker.update(injection.path)
        yield injection, bool(added)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    groups.add_arguments(parser)
    parser.add_argument("--cap", type=int, default=60, help="the most injections of each kind")
    parser.add_argument("--per-project", type=int, default=4, help="the most of each kind in one project")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list the faults that are not found")
    arguments = parser.parse_args()
    if min(arguments.cap, arguments.per_project) < 1:
        parser.error("--cap and --per-project must be at least 1")
    folders = [folder for name in arguments.groups for folder in groups.folders(name, arguments.clones)]
    chosen = sample(folders, arguments.cap, arguments.per_project, arguments.seed)
    results = defaultdict(list)
    for _, injections in groupby(chosen, lambda injection: injection.release):
        for injection, found in outcomes(injections):
            family = FAULTS[injection.kind].family
            for row in ((family, injection.kind), (family, "all")):
                results[row].append(found)
            if arguments.misses and not found:
                place = f"{injection.path.relative_to(injection.release.parent)}:{injection.line}"
                print(f"missed {injection.kind} {place}: {injection.replacement[:100]}", flush=True)
    print("| Family | Fault | Injected | Found | Share |\n|---|---|---|---|---|")
    for (family, kind), found in sorted(results.items()):
        print(f"| {family} | {kind} | {len(found)} | {sum(found)} | {sum(found) / len(found):.0%} |")


if __name__ == "__main__":
    main()
