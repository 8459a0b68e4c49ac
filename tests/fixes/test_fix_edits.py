"""What fixes write, what they leave as it was, and what they decline."""

import codecs
import json
import re
import stat
import textwrap

import pytest
from samples import CHECKS, ROOT, STATIC_CASES

from jaxlint import Checker
from jaxlint.fixes import count_fixes, fix_content

HEADER = "import jax\nimport jax.numpy as jnp\nimport numpy as np\n"
FAULTY = "import jax\nimport numpy as np\n\n@jax.jit\ndef f(x):\n    pair = 'é', np.exp(x)  # né\n"
MENDED = FAULTY.replace("np.exp", "jnp.exp").replace("jax\n", "jax\nimport jax.numpy as jnp\n")


def jitted(body):
    return f"{HEADER}@jax.jit\ndef f(x: jax.Array):\n{textwrap.indent(body, '    ')}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x[0] = 1\nreturn x", "x = x.at[0].set(1)\nreturn x"),
        ("y = x / 2\nz = y\ny[0] = 1\nreturn y, z", "y = x / 2\nz = y\ny = y.at[0].set(1)\nreturn y, z"),
        (
            "y = x / 2\nz = y[:1]\ny[0] = 1\nreturn y, z",
            "y = x / 2\nz = y[:1]\ny = y.at[0].set(1)\nreturn y, z",
        ),
        ("y = x - 2\ny[y < 0] = 0.0\nreturn y", "y = x - 2\ny = jnp.where(y < 0, 0.0, y)\nreturn y"),
        ("y = x / 2\ny[x] += 1\nreturn y", "y = x / 2\ny = y.at[x].add(1)\nreturn y"),
        ("y = jnp.arange(3)\ny[0] /= 2\nreturn y", "y = jnp.arange(3)\ny = y.at[0].divide(2)\nreturn y"),
        ("print('x', x)", 'jax.debug.print("x {}", x)'),
        ("x.at[0].set(1)\nreturn x", "x = x.at[0].set(1)\nreturn x"),
        (
            "a = jax.random.normal(x)\nreturn a + jax.random.normal(x)",
            "x, subkey = jax.random.split(x)\na = jax.random.normal(subkey)\nreturn a + jax.random.normal(x)",
        ),
    ],
    ids=["parameter", "alias", "view", "dtype", "repeated index", "quotient", "print", "discarded", "key"],
)
def test_fix_that_can_change_results_must_be_asked_for(before, after, fix, tmp_path):
    text, path = jitted(before), tmp_path / "program.py"
    assert fix(text) == text
    assert fix(text, unsafe=True) == jitted(after)
    assert count_fixes(path, text.encode(), Checker().check(path, text).findings) == (0, 1)


def test_helper_that_also_serves_numpy_callers_is_unsafe_to_change(fix):
    text = f"{HEADER}def grow(x):\n    return np.exp(x)\nfast = jax.jit(grow)\ntable = grow(np.ones(3))\n"
    assert fix(text) == text
    assert fix(text, unsafe=True) == text.replace("np.exp", "jnp.exp")


@pytest.mark.parametrize(
    "body",
    [
        "x[0] = 1",  # The caller expects its own array to change.
        "x[0] = y = 1\nreturn x, y",
        "x[0], x[1] = 1, 2\nreturn x",
        "x[0] //= 2\nreturn x",
        "return np.exp(x, out=np.ones(3))",
        "return np.histogram(x)",
        "return float(x)",
        "print(int(x))",
        "print(float(x) + 1)",
        "y = x * 2\nlow = x < 0\ny[low] = 1\nreturn y",
        "print('x is ' + str(x))\nreturn x",
        "print(x, end='')\nreturn x",
        "print('{x}', x)\nreturn x",
        "print(x, type(x))\nreturn x",
        "tokens = 3_000_000_000\nprint(f'{x} after {tokens:,}')\nreturn x",
        "print(f'{int(x):d}')",
        "print(\n    x,  # to be removed\n)\nreturn x",
        "return [jax.random.normal(x) for _ in range(3)]",
        "y = np.exp(x)  # jaxlint: ignore[JAX303]\nreturn int(x), y",
    ],
)
def test_other_shapes_are_left_alone(body, fix):
    assert fix(jitted(body), unsafe=True) == jitted(body)


@pytest.mark.parametrize(
    ("imports", "mended_imports", "module"),
    [
        ("import jax", "import jax\nimport jax.numpy as jnp", "jnp"),
        ("import jax  # pinned", "import jax  # pinned\nimport jax.numpy as jnp", "jnp"),
        ("import jax\nfrom jax import numpy as xp", None, "xp"),
        ("import jax\njnp = None", None, "jax.numpy"),
        ("import jax\ntry:\n    jnp\nexcept NameError:\n    pass", None, "jax.numpy"),
        ("try:\n    import jax\nexcept ImportError:\n    pass", None, "jax.numpy"),
        ("import settings, jax", "import settings, jax\nimport jax.numpy as jnp", "jnp"),
        (
            "import os\nos.environ['JAX_PLATFORMS'] = 'cpu'\nimport jax",
            "import os\nos.environ['JAX_PLATFORMS'] = 'cpu'\nimport jax\nimport jax.numpy as jnp",
            "jnp",
        ),
    ],
)
def test_uses_the_imports_that_are_there_or_adds_one(imports, mended_imports, module, fix):
    text = "'Doc.'\nimport numpy as np\n{}\n@jax.jit\ndef f(x):\n    return {m}.exp(x) + {m}.sin(x)\n"
    assert fix(text.format(imports, m="np")) == text.format(mended_imports or imports, m=module)


GUARDED = "import os\nimport numpy as np\nos.environ['JAX_ENABLE_X64'] = '1'\n"
GUARDED += "try:\n    from jax import jit\nexcept ImportError:\n    raise SystemExit('install jax')\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("print('x', x)", 'import jax\n    jax.debug.print("x {}", x)'),
        ("return np.exp(x)", "import jax.numpy as jnp\n    return jnp.exp(x)"),
    ],
)
def test_import_never_goes_above_the_setup_of_the_environment(before, after, fix):
    text = GUARDED + "@jit\ndef f(x):\n    'Doc.'\n    {}\n"
    assert fix(text.format(before)) == text.format(before)
    assert fix(text.format(before), unsafe=True) == text.format(after)


def test_import_joins_one_that_a_function_makes(fix):
    text = (
        "import numpy as np\ndef main():\n    set_up()\n    import jax\n{}"
        "    @jax.jit\n    def f(x):\n        return {}.exp(x)\n    return f(1.0)\n"
    )
    assert fix(text.format("", "np")) == text.format("    import jax.numpy as jnp\n", "jnp")


def test_read_only_numpy_view_has_no_at(fix):
    text = f"{HEADER}x = np.asarray(jnp.ones(3))\nx[0] = 1\nprint(x)\n"
    assert fix(text, unsafe=True) == text


def test_imports_jax_for_debug_print(fix):
    text = "from jax import jit\n@jit\ndef f(x):\n    print('x', x)\n"
    assert fix(text, unsafe=True) == "import jax\n" + text.replace(
        "print('x', x)", 'jax.debug.print("x {}", x)'
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
        lambda text: f"# coding: latin-1  (c) René\n{text}".encode("latin-1"),
        lambda text: f"# coding: latin-1\n{text}".replace("\n", "\r").encode("latin-1"),
        lambda text: f"# A header with another line end.\r\n{text}".encode(),
        lambda text: text.replace("    ", "\t").rstrip().encode(),
        lambda text: text.replace("\n\n", "\n\f\n").replace("'é'", "'😀\u2028'").encode(),
    ],
    ids=[
        "plain",
        "crlf",
        "cr",
        "bom",
        "latin-1",
        "latin-1 header",
        "latin-1 cr",
        "mixed",
        "tabs",
        "form feed",
    ],
)
def test_keeps_the_file_as_it_was_saved(save, fix):
    assert fix(save(FAULTY)) == save(MENDED)


def notebook(*sources, as_lines=True, **style):
    decoy = "import numpy as np\nimport jax"
    shown = decoy.splitlines(keepends=True) if as_lines else decoy
    cells = [
        {
            "cell_type": "markdown" if source.startswith("# ") else "code",
            "metadata": {},
            "outputs": [{"source": shown, "score": float("nan")}],
            "source": source.splitlines(keepends=True) if as_lines else source,
        }
        for source in sources
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, **style) + "\n"


@pytest.mark.parametrize(
    "style",
    [{"indent": 1, "ensure_ascii": False}, {"indent": 2}, {}, {"as_lines": False, "indent": 1}],
    ids=["jupyter", "escaped", "one line", "one string"],
)
def test_changes_only_the_cells_of_a_notebook(style, fix):
    cell = "%%time\n@jax.jit\ndef f(x):\n    pair = 'é', np.exp(x)"
    before = notebook("import numpy as np\nimport jax", "# Title", cell, **style)
    imports = "import numpy as np\nimport jax\nimport jax.numpy as jnp"
    assert fix(before, name="n.ipynb") == notebook(imports, "# Title", cell.replace("np.", "jnp."), **style)


def test_leaves_a_line_with_a_magic_alone(fix):
    text = notebook(HEADER, "x = jnp.ones(3)\n%time x[0] = 1\nx")
    assert fix(text, unsafe=True, name="n.ipynb") == text


@pytest.mark.parametrize("other", ["%run helpers.py", "run helpers.py", "%pylab inline", "x = np.ones(3"])
def test_no_fix_is_safe_in_a_notebook_that_hides_code(other, fix):
    text = notebook(HEADER, other, "x = jnp.ones(3)\nx[0] = 1\nx")
    assert fix(text, name="n.ipynb") == text
    assert "x.at[0].set(1)" in fix(text, unsafe=True, name="n.ipynb")


def test_fix_lands_on_its_line_after_timed_code(fix):
    cells = HEADER, "%%timeit\njnp.ones(3)", "run = 1\n%timeit jnp.ones(3)\nx = jnp.ones(3)\nx[0] = 1\nx"
    assert fix(notebook(*cells), name="n.ipynb") == notebook(*cells).replace("x[0] = 1", "x = x.at[0].set(1)")


def test_marimo_app_gets_no_fix(fix):
    cell = "import jax.numpy as jnp\nx = jnp.zeros(3)\nx[0] = 1\nreturn (x,)\n"
    text = f"import marimo\napp = marimo.App()\n@app.cell\ndef _():\n{textwrap.indent(cell, '    ')}"
    assert fix(text, unsafe=True) == text


def test_fixes_of_every_sample_converge_and_add_no_finding():
    samples = [*CHECKS.glob("*/bad.py"), *(path for case in STATIC_CASES for path in case.glob("bug*.py"))]
    checker, total = Checker(), 0
    for path in samples:

        def check(data, path=path):
            return checker.check(path, data).findings

        result, count = fix_content(path, path.read_bytes(), check, unsafe=True)
        assert fix_content(path, result, check, unsafe=True) == (result, 0), path
        assert len(check(result)) <= len(check(path.read_bytes())) - (count > 0), path
        total += count
    assert total >= 10


def test_command_line_keeps_the_mode_and_the_link(write, cli, tmp_path):
    target = write("real/model.py", FAULTY)
    target.chmod(0o750)
    (tmp_path / "link.py").symlink_to(target)
    assert "+    pair = 'é', jnp.exp(x)  # né" in cli("check", "--diff", "link.py").out
    assert target.read_text(encoding="utf-8") == FAULTY
    assert cli("check", "--fix", "link.py").status == 0
    assert target.read_text(encoding="utf-8") == MENDED
    assert stat.S_IMODE(target.stat().st_mode) == 0o750
    assert (tmp_path / "link.py").is_symlink()


def test_documented_commands(write, cli):
    page = (ROOT / "docs" / "fixes.md").read_text(encoding="utf-8")
    show, make, make_unsafe = (
        words.split() for words in re.findall(r"^jaxlint (.*?) +#", page, re.MULTILINE)
    )
    path = write("train.py", jitted("x.at[0].set(1)\nreturn np.exp(x)"))
    assert "+    return jnp.exp(x)" in cli(*show).out
    assert (cli(*make).status, path.read_text()) == (1, jitted("x.at[0].set(1)\nreturn jnp.exp(x)"))
    assert (cli(*make_unsafe).status, path.read_text()) == (
        0,
        jitted("x = x.at[0].set(1)\nreturn jnp.exp(x)"),
    )
