"""The fixture that fixes a program in memory."""

import pytest

from jaxlint import Checker
from jaxlint.fixes import fix_content


@pytest.fixture
def fix(tmp_path):
    """`fix(content, unsafe=False)` gives the fixed text or bytes. A second run must find nothing to do."""

    def fix(content, unsafe=False, name="program.py"):
        def check(data):
            return Checker().check(tmp_path / name, data).findings

        data = content if isinstance(content, bytes) else content.encode()
        assert check(data), "the sample has no finding"
        result, count = fix_content(tmp_path / name, data, check, unsafe)
        assert (count == 0) == (result == data)
        assert fix_content(tmp_path / name, result, check, unsafe) == (result, 0)
        return result if isinstance(content, bytes) else result.decode()

    return fix
