"""The programs of corpus/intent do on purpose what is usually a fault, so they may get warnings at most."""

import pytest
from samples import ROOT, stage

from jaxlint import check_paths


@pytest.mark.parametrize(
    "program", sorted(ROOT.glob("corpus/intent/*/fixed.py")), ids=lambda path: path.parent.name
)
def test_deliberate_code_gets_no_error(program, tmp_path):
    findings = check_paths([stage([program], tmp_path)]).findings
    assert [f for f in findings if f.severity == "error" or f.code.startswith("JAX0")] == []
