"""The built wheel works outside the checkout, with nothing but rich beside it."""

import email
import importlib.util
import sys
import venv
import zipfile
from pathlib import Path

from faults import MUTATION, run

ROOT = Path(__file__).parents[1]
RICH_AND_ITS_NEEDS = ("rich", "markdown_it", "mdurl", "pygments")


def test_an_installed_wheel_checks_and_explains_without_jax(tmp_path, write):
    run(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, check=True)
    (wheel,) = tmp_path.glob("jaxlint_sharp-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "jaxlint/py.typed" in archive.namelist()
        metadata = email.message_from_bytes(
            archive.read(next(name for name in archive.namelist() if name.endswith("/METADATA")))
        )
    assert [need for need in metadata.get_all("Requires-Dist") if "extra ==" not in need] == ["rich>=13"]

    venv.create(tmp_path / "env")
    python, jaxlint = tmp_path / "env/bin/python", tmp_path / "env/bin/jaxlint"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(tmp_path, *pip, "install", "--no-deps", "--no-index", wheel, check=True)
    (site_packages,) = tmp_path.glob("env/lib/*/site-packages")
    for name in RICH_AND_ITS_NEEDS:
        (site_packages / name).symlink_to(Path(importlib.util.find_spec(name).origin).parent)
    isolated = {"PYTHONPATH": ""}
    assert "No module named 'jax'" in run(tmp_path, python, "-c", "import jax", env=isolated).stderr

    write("project/model.py", MUTATION)
    checked = run(tmp_path / "project", jaxlint, "check", "--format", "full", env=isolated)
    assert (checked.returncode, checked.stderr) == (1, "")
    assert checked.stdout.startswith("error[JAX401] array-item-assignment: ")
    write("project/model.py", "from jax import tree_map\n")
    assert "removed in JAX 0.6.0" in run(tmp_path / "project", jaxlint, "check", env=isolated).stdout
    explained = run(tmp_path, jaxlint, "explain", "JAX401", env=isolated)
    assert (explained.returncode, explained.stdout.splitlines()[0]) == (0, "# JAX401 array-item-assignment")
