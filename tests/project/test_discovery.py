"""Which files `check` reads. Each one is broken, so that reading it shows in the report."""

import pytest
from faults import BROKEN, places


@pytest.fixture
def checked(cli, write):
    def checked(names, *words):
        for name in names.split():
            write(name, BROKEN)
        return " ".join(place.partition(":")[0] for place in places(cli("check", *words)))

    return checked


def test_folders_give_python_files_and_notebooks_once_and_in_order(checked):
    assert checked("z.py b/a.ipynb a.py a.pyi a.txt ._a.py .#a.py", "z.py", ".", "b") == "a.py b/a.ipynb z.py"


def test_a_named_file_needs_no_suffix(checked):
    assert checked("train", "train") == "train"


def test_the_usual_folders_are_skipped_unless_they_are_packages(checked, write):
    write("anything/pyvenv.cfg")
    write("src/build/__init__.py")
    names = ".venv/a.py build/a.py anything/a.py .ipynb_checkpoints/a.ipynb src/build/a.py"
    assert checked(names) == "src/build/a.py"


def test_excludes_spare_named_paths_unless_forced(checked, write):
    write("pyproject.toml", '[tool.jaxlint]\nexclude = ["old/", "*_pb2.py"]')
    assert checked("old/a.py src/old/a.py src/a_pb2.py src/a.py build/a.py") == "src/a.py"
    assert checked("", "--exclude", "src") == ""
    assert checked("", "old/a.py", "build/a.py") == "build/a.py old/a.py"
    assert checked("", "--force-exclude", "old/a.py", "build/a.py", "src/a.py") == "src/a.py"


def test_nothing_left_to_check_passes_and_says_so_unless_forced(cli, write):
    write("build/a.py", BROKEN)
    assert cli("check") == (0, "", "jaxlint: warning: found no Python files or notebooks to check\n")
    assert cli("check", "--force-exclude", "build/a.py") == (0, "", "")


@pytest.mark.parametrize("pattern", ["./old", "./old/", "old/.", "old//a.py", ".\\old\\*.py", "old/[1"])
def test_excludes_may_be_spelled_as_paths(checked, pattern):
    skipped = "old/[1/a.py" if "[" in pattern else "old/a.py"
    assert checked(f"{skipped} new/a.py", "--exclude", pattern) == "new/a.py"


def test_links_to_folders_are_not_followed(checked, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    assert checked("a.py") == "a.py"
