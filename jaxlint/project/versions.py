"""The family `versions` for one file: the releases to judge it by, and its findings."""

from __future__ import annotations

from jaxlint.analysis.detect.versions.outdated import Target, outdated
from jaxlint.analysis.detect.versions.table import Version, releases
from jaxlint.analysis.machine.frame import Sighting
from jaxlint.project.config import Config
from jaxlint.project.pins import ceilings
from jaxlint.rules.attribution import Attributed, findings_in
from jaxlint.source.notebook import Notebook
from jaxlint.source.text import SourceFile


def version_findings(source: SourceFile, document: SourceFile | Notebook, config: Config) -> Attributed:
    def target_of(library: str) -> Target | None:
        if library in config.pins.shadowed:
            return None
        return _target(library, config.jax_version, pinned)

    pinned = dict(config.pins.ceilings) | dict(sorted(ceilings(_own_requirements(document)), reverse=True))
    return findings_in(source, map(Sighting, outdated(source, target_of)), lambda event, other: False)


def _own_requirements(document: SourceFile | Notebook) -> str:
    """A notebook's `%pip install` lines, or a script's inline metadata."""
    if isinstance(document, Notebook):
        return "\n".join(line for cell in document.cells for line in cell if " install " in line)
    return document.text.partition("# /// script")[2].partition("# ///")[0].replace("#", "")


def _target(library: str, setting: Version | None, pinned: dict[str, Version]) -> Target:
    known = releases(library)
    if library == "jax" and setting:
        return Target(setting, "setting")
    if library in pinned:
        return Target(pinned[library], "pin")
    jax = setting or pinned.get("jax")
    if jax is None or jax >= max(releases("jax")):
        return Target(max(known), "default")
    # The first release that asked for as new a JAX as this one is about as old as it.
    floor = max((needed for needed in known.values() if needed <= jax), default=None)
    return Target(min((release for release in known if known[release] == floor), default=(0,)), "pin")
