"""Checking many files: from the cache where it can answer, and in as many processes as pay off."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jaxlint.findings import Finding
from jaxlint.project.checker import Checker, Options
from jaxlint.project.config import ConfigFinder
from jaxlint.project.discovery import FileFinder
from jaxlint.project.outcome import Outcome
from jaxlint.source.disk import absolute

# With less source than this, a worker's start takes longer than it saves.
_BYTES_PER_WORKER = 250_000


@dataclass(frozen=True, slots=True)
class Report:
    """The files that were checked and their findings, both in order of place. Paths are absolute."""

    files: tuple[Path, ...]
    findings: tuple[Finding, ...]
    # For each file whose check a bug in jaxlint stopped, the traceback. A JAX003 finding says so too.
    internal_errors: Mapping[Path, str] = field(default_factory=dict)


def check_paths(
    paths: Iterable[str | os.PathLike[str]],
    options: Options | None = None,
    *,
    force_exclude: bool = False,
    jobs: int | None = 1,
    cache_dir: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Check files, and the Python files and notebooks in folders, as `jaxlint check` does.

    `jobs` is the number of processes; None chooses it by the cores and the amount of source. `progress` is
    called with the number of files done and the total. Raises `UsageError` for a wrong path or setting.
    """
    if isinstance(paths, str):
        raise TypeError("paths must be a list of paths, not a string")
    if jobs is not None and jobs < 1:
        raise ValueError("jobs must be at least 1")
    options = options or Options()
    checker = Checker(options)
    finder = ConfigFinder()
    files = FileFinder(finder, options.exclude).find(paths, force_exclude)
    configs = {path: finder.for_folder(path.parent) for path in files}
    cache = None
    findings: dict[Path, tuple[Finding, ...]] = {}
    if cache_dir is not None:
        from jaxlint.project.cache import Cache

        cache = Cache(absolute(cache_dir), _cache_key(options))
        findings = {path: hit for path in files if (hit := cache.get(path, configs[path])) is not None}
    missed = [path for path in files if path not in findings]
    if cache and missed:
        cache.prepare()
    errors = {}
    with contextlib.closing(_check_each(missed, checker, options, jobs)) as outcomes:
        for path, outcome in outcomes:
            findings[path] = outcome.findings
            if outcome.internal_error is not None:
                errors[path] = outcome.internal_error
            if cache:
                cache.put(path, configs[path], outcome)
            if progress:
                progress(len(findings), len(files))
    if cache:
        cache.save()
    in_order = tuple(finding for path in files for finding in findings[path])
    return Report(tuple(files), in_order, dict(sorted(errors.items())))


def _cache_key(options: Options) -> str:
    select = None if options.select is None else sorted(options.select)
    return repr((select, sorted(options.extend_select), sorted(options.ignore), options.noqa))


def _check_each(
    files: Sequence[Path], checker: Checker, options: Options, jobs: int | None
) -> Generator[tuple[Path, Outcome], None, None]:
    processes = min(jobs or _worthwhile_processes(files), len(files))
    if processes <= 1:
        return ((path, Outcome.of(checker.check(path))) for path in files)
    from jaxlint.project.workers import check_in_workers

    return check_in_workers(files, options, processes)


def _worthwhile_processes(files: Sequence[Path]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = 0
    for path in files:
        with contextlib.suppress(OSError):
            size += path.stat().st_size
    # Windows can wait on no more than 63 pipes at once.
    return min(cores, size // _BYTES_PER_WORKER, 60)
