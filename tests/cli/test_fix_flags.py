"""`--fix`, `--diff` and `--unsafe-fixes`. The fixes themselves are tested on their own."""

import errno
import os
import shutil
import sys

import pytest
from faults import BROKEN, MUTATION, REUSE, codes, run

from jaxlint.frontends.cli import fixing
from jaxlint.source import disk as files

FIXED = MUTATION.replace("x[0] = 1", "x = x.at[0].set(1)")


def test_fix_keeps_encoding_line_ends_mode_and_links(cli, write, tmp_path):
    def saved(text):
        return f"# coding: latin-1\n# é\n{text}".replace("\n", "\r\n").encode("latin-1")

    file = write("script", saved(MUTATION))
    file.chmod(0o750)
    (tmp_path / "a.py").symlink_to(file)
    assert cli("check", "--fix") == (0, "", "jaxlint: 1 fixed\n")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (saved(FIXED), 0o750)
    assert (tmp_path / "a.py").is_symlink()


def test_unsafe_fixes_are_counted_until_asked_for(cli, write):
    file = write("a.py", REUSE)
    outcome = cli("check", "--fix")
    assert (outcome.status, codes(outcome), file.read_text()) == (1, ["JAX201"], REUSE)
    assert outcome.err == "jaxlint: 0 fixed; 1 more with --unsafe-fixes\n"
    assert cli("check", "--fix", "--unsafe-fixes") == (0, "", "jaxlint: 1 fixed\n")


def test_only_reported_findings_are_fixed(cli, write):
    file = write("a.py", MUTATION)
    assert cli("check", "--fix", "--ignore", "JAX401").status == 0
    assert file.read_text() == MUTATION


@pytest.mark.skipif(not shutil.which("git"), reason="git applies the patch")
@pytest.mark.parametrize("saved", [str, str.rstrip, lambda text: text.replace("\n", "\r\n")])
def test_diff_changes_nothing_and_git_can_apply_it(cli, write, tmp_path, saved):
    file = write("my src/a.py", saved(MUTATION).encode())
    status, patch, _ = cli("check", "--diff")
    assert (status, file.read_bytes()) == (1, saved(MUTATION).encode())
    run(tmp_path, "git", "apply", write("patch", patch.encode()), check=True)
    assert file.read_bytes() == saved(FIXED).encode()
    assert cli("check", "--diff")[:2] == (0, "")


def test_diff_takes_stdin_and_does_not_pass_a_broken_file(cli):
    assert "+x = x.at[0].set(1)\n" in cli("check", "--diff", "-", stdin=MUTATION.encode()).out
    status, out, err = cli("check", "--diff", "-", stdin=BROKEN.encode())
    assert (status, out, "JAX001" in err) == (1, "", True)


def test_a_read_only_file_is_left_alone_and_the_others_are_fixed(cli, write):
    locked, other = write("a.py", MUTATION), write("b.py", MUTATION)
    locked.chmod(0o444)
    outcome = cli("check", "--fix")
    assert (outcome.status, codes(outcome)) == (2, ["JAX401"])
    assert outcome.err == "jaxlint: error: cannot fix a.py: it is read-only\njaxlint: 1 fixed\n"
    assert (locked.read_text(), other.read_text()) == (MUTATION, FIXED)


def test_an_edit_made_meanwhile_is_not_lost(cli, write, monkeypatch):
    file = write("a.py", MUTATION)
    fix_content = fixing.fix_content
    monkeypatch.setattr(fixing, "fix_content", lambda *given: write("a.py", "# new") and fix_content(*given))
    assert "it was edited meanwhile" in cli("check", "--fix").err
    assert file.read_text() == "# new"


def test_an_edit_made_during_the_write_is_not_lost(cli, write, monkeypatch, tmp_path):
    file = write("a.py", MUTATION)
    monkeypatch.setattr(files.os, "fsync", lambda _: write("a.py", "# new"))
    assert "it was edited meanwhile" in cli("check", "--fix", "--no-cache").err
    assert (file.read_text(), list(tmp_path.iterdir())) == ("# new", [file])


def test_a_file_that_is_removed_meanwhile_does_not_come_back(cli, write, monkeypatch):
    file = write("a.py", MUTATION)
    monkeypatch.setattr(files.os, "fsync", lambda _: file.unlink())
    assert (cli("check", "--fix", "--no-cache").status, file.exists()) == (2, False)


def test_latin_1_in_the_coding_comment_stops_no_file(cli, write):
    header = "# -*- coding: latin-1 -*-  (c) René\n"
    first, second = write("a.py", (header + MUTATION).encode("latin-1")), write("b.py", MUTATION)
    assert cli("check", "--fix") == (0, "", "jaxlint: 2 fixed\n")
    assert (first.read_text("latin-1"), second.read_text()) == (header + FIXED, FIXED)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="only root can give a file away")
def test_fix_keeps_the_owner_and_the_group(cli, write):
    file = write("a.py", MUTATION)
    os.chown(file, 1234, 5678)
    file.chmod(0o2750)
    assert cli("check", "--fix").status == 0
    status = file.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (1234, 5678, 0o2750)
    assert file.read_text() == FIXED


def test_fix_keeps_extended_attributes(cli, write):
    file = write("a.py", MUTATION)
    try:
        os.setxattr(file, "user.origin", b"lab")
    except (AttributeError, OSError):
        pytest.skip("the file system has no extended attributes")
    assert cli("check", "--fix").status == 0
    assert (file.read_text(), os.getxattr(file, "user.origin")) == (FIXED, b"lab")


def test_fix_keeps_hard_links_and_counts_the_file_once(cli, write, tmp_path):
    file, link = write("a.py", MUTATION), tmp_path / "b.py"
    link.hardlink_to(file)
    assert cli("check", "--fix") == (0, "", "jaxlint: 1 fixed\n")
    assert (link.read_text(), link.samefile(file)) == (FIXED, True)


@pytest.mark.parametrize("reason", [errno.EPERM, errno.EBUSY], ids=["foreign", "mounted"])
def test_a_file_that_cannot_be_replaced_is_written_in_place(reason, cli, write, monkeypatch, tmp_path):
    def refuse(*_):
        raise OSError(reason, os.strerror(reason))

    file = write("a.py", MUTATION)
    monkeypatch.setattr(files.Path, "replace", refuse)
    assert cli("check", "--fix", "--no-cache").status == 0
    assert (file.read_text(), list(tmp_path.iterdir())) == (FIXED, [file])


def test_a_failed_write_in_place_leaves_the_old_content(write, tmp_path):
    pytest.importorskip("resource")
    file, limit = write("a.py", MUTATION), len(MUTATION) + 3
    (tmp_path / "link").hardlink_to(file)
    limited = (
        f"import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); "
        "runpy.run_module('jaxlint', run_name='__main__')"
    )
    done = run(tmp_path, sys.executable, "-B", "-c", limited, "check", "--fix", "--no-cache")
    assert "cannot write a.py" in done.stderr
    assert (done.returncode, file.read_text()) == (2, MUTATION)


def test_shorter_content_leaves_no_tail_in_a_linked_file(write, tmp_path):
    file = write("report.json", "a long report")
    (tmp_path / "link").hardlink_to(file)
    files.write_atomically(file, b"short")
    assert (tmp_path / "link").read_text() == "short"
