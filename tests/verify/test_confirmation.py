"""A finding is called "not reproduced" only if the run could have shown its fault."""

from pathlib import Path

import pytest

from jaxlint.findings import Finding
from jaxlint.verify.confirmation import RunEvidence, confirm

PATH = Path("train.py").absolute()


@pytest.mark.parametrize(
    ("code", "traced_line", "retraced", "verdict"),
    [
        ("JAX201", 3, False, "not reproduced"),
        ("JAX201", 4, False, "not exercised"),
        # Host randomness shows only as a difference between two traces.
        ("JAX102", 3, True, "not reproduced"),
        ("JAX102", 3, False, "not exercised"),
        # Nothing at run time shows an index that JAX clamps.
        ("JAX603", 3, True, "not exercised"),
    ],
)
def test_the_verdict_of_a_run_that_showed_nothing(code, traced_line, retraced, verdict):
    finding = Finding(code, "rule", "error", "message", "help", PATH, 3, 1, 3, 9)
    (judged,) = confirm([finding], RunEvidence([], {(PATH, traced_line)}, (), retraced))
    assert judged.confirmation == verdict
