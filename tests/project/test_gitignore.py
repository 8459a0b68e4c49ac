"""The files that are checked are those that git does not ignore. Real git is the oracle."""

import codecs
import os
import random
import shutil

import pytest
from faults import run

from jaxlint.project.config import ConfigFinder
from jaxlint.project.discovery import FileFinder

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is the oracle")

FOLDERS = ["a", "b", "ab", "a ", "é", "[a]", "#a", "!a", "-", "1", "a\t", "]", "a\\"]
FILES = ["a.py", "b.py", "ab.py", "é.py", "1.py", "#a.py", " a.py", "*.py"]
GLOBS = [
    *("*", "**", "***", "?", "??", "a*", "*b", "*.py", "?.py", "??.py", "*a*.p*", ".", "..", "", "\\*.py"),
    *("[ab]", "[!a]", "[^a]*", "[a-b].py", "[b-a]", "[]]", "[]-a]", "[a-]", "[a", "[!]", "[a/]", "[\\]]"),
    *("[[:digit:]]*", "[![:alpha:]]", "[[:punct:]-a]", "[[:no:]a]", "[[:a]", "[é]?", "\\[a]", "[[]a]"),
    *("\\#a", "\\!a", "a\\ ", "a\\\\", "\\a", "a\\"),
]


@pytest.fixture
def git(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    def git(*words):
        settings = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.ignoreCase=no")
        return run(tmp_path, "git", *settings, *words, check=True).stdout

    git("init")
    return git


def found(top, start="."):
    return {
        path.relative_to(top).as_posix() for path in FileFinder(ConfigFinder()).find([top / start], False)
    }


def random_gitignore(rng):
    def line():
        names = (
            rng.choice(rng.choice([GLOBS, GLOBS, FOLDERS, FILES])) for _ in range(rng.choice([1, 1, 2, 3]))
        )
        start = rng.choice(["", "", "", "", "!", "!", "/", "!/", "./", "**/", " "])
        return start + "/".join(names) + rng.choice(["", "", "", "", "/", "  ", "/ ", "//", "\t"])

    text = rng.choice(["\n", "\r\n"]).join(line() for _ in range(rng.randint(1, 8)))
    return rng.choice([b"", codecs.BOM_UTF8]) + (text + rng.choice(["", "\n", "\r"])).encode()


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids some of the names")
@pytest.mark.parametrize("seed", range(5))
def test_random_patterns_on_a_random_tree(git, write, tmp_path, seed):
    rng = random.Random(seed)
    names = {"/".join([*rng.choices(FOLDERS, k=rng.randint(0, 3)), rng.choice(FILES)]) for _ in range(120)}
    folders = sorted({write(name).parent for name in names} - {tmp_path})
    sizes = set()
    for _ in range(30):
        files = [tmp_path / ".git/info/exclude"]
        files += (folder / ".gitignore" for folder in (tmp_path, *rng.sample(folders, 12)))
        contents = {file: write(file, random_gitignore(rng)).read_bytes() for file in files}
        expected = set(git("ls-files", "-z", "--others", "--exclude-standard", "*.py").split("\0")[:-1])
        assert found(tmp_path) == expected, contents
        sizes.add(len(expected))
        for file in files:
            file.unlink()
    assert len(sizes) > 10


def test_a_named_folder_has_the_patterns_from_above_unless_they_match_it(git, write, tmp_path):
    write(".gitignore", "out/\n*.gen.py")
    for name in ("src/a.py", "src/a.gen.py", "out/a.py"):
        write(name)
    assert found(tmp_path, "src") == {"src/a.py"}
    assert found(tmp_path, "out") == {"out/a.py"}


def test_tracked_files_are_not_ignored(git, write, tmp_path):
    write(".gitignore", "env/\n*.ipynb")
    write("src/env/.gitignore", "!scratch.py")
    for name in ("src/env/maze/a.py", "src/env/scratch.py", "env/a.py", "demo.ipynb", "scratch.ipynb"):
        write(name)
    git("add", "--force", "src/env/maze/a.py", "demo.ipynb")
    assert found(tmp_path) == {"src/env/maze/a.py", "demo.ipynb"}
    assert found(tmp_path, "src") == {"src/env/maze/a.py"}


def test_patterns_hold_where_git_is_not_installed(git, write, tmp_path, monkeypatch):
    write(".gitignore", "b.py")
    write("a.py")
    write("b.py")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert found(tmp_path) == {"a.py"}


def test_a_worktree_shares_the_excludes_of_its_repository(git, write, tmp_path):
    git("commit", "--allow-empty", "--message", "Start")
    git("worktree", "add", "other")
    write(".git/info/exclude", "/mine.py")
    write("other/mine.py")
    write("other/a.py")
    assert found(tmp_path / "other") == {"a.py"}


def test_git_reads_neither_a_link_nor_utf_16(git, write, tmp_path):
    (tmp_path / ".gitignore").symlink_to(write("patterns", "a.py"))
    write("sub/.gitignore", "a.py\r\n".encode("utf-16"))
    write("sub/a.py")
    assert found(tmp_path) == set(git("ls-files", "--others", "--exclude-standard", "*.py").split()) != set()
