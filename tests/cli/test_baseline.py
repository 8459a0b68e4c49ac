"""`--write-baseline` and `--baseline`."""

import json
import sys

import pytest
from faults import BROKEN, CALLER, HELPER, MUTATION, REUSE, codes, notebook, places, run

GATE = ("check", "--baseline", "known.json")
RECORD = ("check", "--write-baseline", "known.json")


@pytest.fixture
def known(cli, write, tmp_path):
    write("src/é.py", REUSE)
    write("book.ipynb", notebook(MUTATION))
    assert cli(*RECORD) == (0, "", "jaxlint: 2 written to known.json\n")
    return tmp_path / "known.json"


def test_the_file_has_a_version_and_one_line_for_each_finding(known):
    assert known.read_text().splitlines() == [
        "{",
        '  "version": 2,',
        '  "findings": [',
        '    {"path": "book.ipynb", "scope": "", "code": "JAX401", "source": "x[0]"},',
        '    {"path": "src/\\u00e9.py", "scope": "draw", "code": "JAX201", '
        '"source": "jax.random.normal(key)"}',
        "  ]",
        "}",
    ]


@pytest.mark.parametrize(
    "source",
    [
        "\n\n" + REUSE,
        REUSE.replace("draw", "renamed").replace("b", "c"),
        REUSE.replace("(key)\n", "(  # why\n        (key)\n    )\n"),
        REUSE.replace("(key)\n", "(\n        key,\n    )  # a comment\n"),
    ],
    ids=["moved", "renamed", "commented", "reformatted"],
)
def test_known_findings_stay_excused(cli, write, known, source):
    write("src/é.py", source)
    write("book.ipynb", notebook("pass", MUTATION))
    assert cli(*GATE) == (0, "", "jaxlint: 2 excused by known.json\n")


def test_a_second_copy_fails_and_is_the_one_reported(cli, write, known):
    write("src/é.py", REUSE.replace("draw", "copy") + REUSE)
    outcome = cli(*GATE)
    assert (outcome.status, places(outcome)) == (1, ["src/é.py:5:9: JAX201"])
    write("src/é.py", REUSE + REUSE)
    assert codes(cli(*GATE)) == ["JAX201"]


def test_a_mended_fault_does_not_excuse_another(cli, write, known):
    write("src/é.py", REUSE.replace("normal", "uniform"))
    write("other.py", REUSE)
    assert codes(cli(*GATE)) == ["JAX201", "JAX201"]


def test_it_works_from_another_folder(cli, known, monkeypatch):
    monkeypatch.chdir("src")
    assert cli("check", "--baseline", "../known.json").status == 0


def test_writing_for_some_files_keeps_the_entries_of_the_others(cli, write, known, tmp_path):
    write("src/é.py")
    cli(*RECORD, "src")
    assert [entry["path"] for entry in json.loads(known.read_text())["findings"]] == ["book.ipynb"]
    (tmp_path / "book.ipynb").unlink()
    cli(*RECORD, "src")
    assert json.loads(known.read_text())["findings"] == []


@pytest.mark.parametrize(
    ("changed", "flags"),
    [
        ({"main.py": CALLER + BROKEN}, ()),
        ({"main.py": CALLER + BROKEN}, ("--ignore", "JAX001")),
        ({"helper.py": HELPER + BROKEN}, ()),
        ({"book.ipynb": notebook(MUTATION + BROKEN)}, ()),
        ({}, ("--select", "keys")),
        ({}, ("--exclude", "main.py")),
        ({}, ("helper.py",)),
        ({"pyproject.toml": '[tool.jaxlint.per-file-ignores]\n"main.py" = ["JAX3"]'}, ()),
    ],
)
def test_rewriting_keeps_what_the_run_did_not_judge(cli, write, tmp_path, changed, flags):
    for name, text in {"main.py": CALLER, "helper.py": HELPER, "book.ipynb": notebook(MUTATION)}.items():
        write(name, text)
    assert cli(*RECORD).err == "jaxlint: 2 written to known.json\n"
    before = (tmp_path / "known.json").read_text()
    for name, text in changed.items():
        write(name, text)
    for _ in ("checked", "from the cache"):
        cli(*RECORD, *flags)
        assert (tmp_path / "known.json").read_text() == before


def test_rewriting_a_partly_checked_file_adds_no_second_entry(cli, write, known):
    before = known.read_text()
    write("book.ipynb", notebook(MUTATION, BROKEN))
    cli(*RECORD)
    assert known.read_text() == before


def test_an_internal_error_costs_no_entry(cli, known, monkeypatch):
    before = known.read_text()
    monkeypatch.setattr("jaxlint.project.engine.Engine.check", lambda *_: 1 / 0)
    assert cli(*RECORD, "--no-cache").status == 2
    assert known.read_text() == before


@pytest.mark.parametrize("name", ["known.json", "ci/known.json"])
def test_links_to_the_checkout_change_nothing(cli, write, tmp_path, monkeypatch, name):
    write("real/src/a.py", MUTATION)
    write("real/ci/keep")
    (link := tmp_path / "link").symlink_to("real")
    monkeypatch.chdir(link)
    spellings = [(file, path) for file in (name, link / name) for path in (".", link)]
    written = set()
    for file, path in spellings:
        cli("check", "--write-baseline", file, path)
        written.add((link / name).read_text())
        assert [cli("check", "--baseline", *words).status for words in spellings] == [0] * 4
    assert len(written) == 1


UNTIDY = f"""\
import jax, numpy as np
@jax.jit
def f(x, *rest):
    np.exp(x*1. + .5 - 1E-3 + 0XFF + 2J)
    np.einsum(U'i' '->i', (x), optimize = R'\\d' == 'it\\'s' + F'{{1+1}}')
    np.tanh(x + \\
        1)  #note
    np.stack([x,x,], #why
        axis = (0))
    np.stack([{"x * 1., " * 40}])
    if (x>1.): return x
    while (x<1. and
           x>.1): x = x*2
"""


def test_it_survives_a_formatter(cli, write, tmp_path):
    file = write("a.py", UNTIDY)
    assert cli(*RECORD).status == 0
    before = (tmp_path / "known.json").read_text()
    assert len(json.loads(before)["findings"]) >= 7
    run(tmp_path, sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=24", check=True)
    assert "0xFF" in file.read_text()
    assert cli(*GATE).status == 0
    cli(*RECORD)
    assert (tmp_path / "known.json").read_text() == before


def test_an_unreadable_file_is_never_excused(cli, write):
    write("a.py", BROKEN)
    assert codes(cli(*RECORD)) == codes(cli(*GATE)) == ["JAX001"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_baseline_that_windows_saved_again(cli, known, encoding):
    text = json.dumps(json.loads(known.read_text()), indent="\t", sort_keys=True, ensure_ascii=False)
    known.write_bytes(text.replace("\n", "\r\n").replace("src/", "src\\\\").encode(encoding))
    assert cli(*GATE).status == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[]", 'no "version"'),
        ('{"version": 3}', "has version 3"),
        ('{"version": 1}', 'no list of "findings"'),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', 'finding 1 has no text "scope"'),
    ],
)
def test_another_file_is_neither_used_nor_overwritten(cli, write, text, cause):
    write("a.py")
    file = write("known.json", text)
    for words in (GATE, RECORD):
        status, _, err = cli(*words)
        assert (status, err.count("\n")) == (2, 1)
        assert cause in err
    assert file.read_text() == text


def test_a_missing_baseline_is_an_error(cli, write):
    write("a.py")
    assert cli(*GATE) == (2, "", "jaxlint: error: cannot read known.json: No such file or directory\n")
