"""The folder `version_1` holds files that commit 1bc1d50 wrote. They must never be generated again."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "version_1"
GATE = ("check", "--baseline", "known.json")


@pytest.fixture(autouse=True)
def project(write):
    for name in ("train.py", "book.ipynb"):
        write(name, (DATA / f"{name}.txt").read_bytes())
    write("known.json", (DATA / "baseline.json").read_bytes())


def test_its_baseline_excuses_what_it_excused(cli):
    assert cli(*GATE) == (0, "", "jaxlint: 6 excused by known.json\n")


def test_its_baseline_survives_respelled_numbers(cli, write, tmp_path):
    write("train.py", (tmp_path / "train.py").read_text().replace("> .5", "> 0.5").replace("1E-3", "1e-3"))
    assert cli(*GATE).status == 0


def test_a_partial_rewrite_carries_its_entries_over(cli, tmp_path):
    cli("check", "--write-baseline", "known.json", "book.ipynb")
    assert json.loads((tmp_path / "known.json").read_text())["version"] == 2
    assert cli(*GATE) == (0, "", "jaxlint: 6 excused by known.json\n")


def test_its_json_report_has_no_field_that_is_gone(cli):
    then = json.loads((DATA / "report.json").read_text())
    now = json.loads(cli("check", "--format", "json").out)
    assert now["version"] == then["version"]
    for old, new in zip(then["findings"], now["findings"], strict=True):
        assert {name: type(new[name]) for name in old} == {name: type(old[name]) for name in old}
        fixed = old.keys() - {"message", "help", "severity", "related"}
        assert {name: new[name] for name in fixed} == {name: old[name] for name in fixed}
