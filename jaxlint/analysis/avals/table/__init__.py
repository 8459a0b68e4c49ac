"""The table of operations, with one module for each subject. Importing a module adds its rows."""

from jaxlint.analysis.avals.table import (  # noqa: F401
    axes,
    constructors,
    contractions,
    einops,
    elementwise,
    indexing,
    joining,
    lax,
    linalg,
    neural,
    random,
    reductions,
    reshaping,
    selecting,
    signals,
)
