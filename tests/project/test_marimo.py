"""marimo apps, whose cells are checked as one program."""

import json
import textwrap

import pytest
from faults import codes, places

HEAD = "import marimo\napp = marimo.App(width='full')\n"
TAIL = 'if __name__ == "__main__":\n    app.run()\n'


def cell(code, parameters="", decorator="@app.cell"):
    return f"{decorator}\ndef _({parameters}):\n{textwrap.indent(code, '    ')}\n    return\n"


IMPORTS = cell("import jax\nimport jax.numpy as jnp")
MUTATES = cell("x = jnp.zeros(3)\nx[0] = 1", "jnp")


def marked(cli, text):
    """The code of each finding, and the text from its start to the end of its line."""
    findings = json.loads(cli("check", "--format", "json").out)["findings"]
    return [(f["code"], text.splitlines()[f["line"] - 1][f["column"] - 1 :]) for f in findings]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([IMPORTS, MUTATES], [("JAX401", "x[0] = 1")]),
        ([cell("x[0] = 1", "x"), cell("x = jnp.zeros(3)", "jnp"), IMPORTS], [("JAX401", "x[0] = 1")]),
        (
            [MUTATES.replace("def", "async def").replace("cell", "cell(hide_code=True)"), IMPORTS],
            [("JAX401", "x[0] = 1")],
        ),
        (
            [
                IMPORTS,
                cell("print(jax.random.normal(key))", "jax, key"),
                cell("print(jax.random.uniform(key))", "jax, key"),
                cell("key = jax.random.key(0)", "jax"),
            ],
            [("JAX201", "jax.random.uniform(key))")],
        ),
        (
            [
                "with app.setup:\n    import jax\n",
                cell("jax.jit(Clip().apply)(1.0)"),
                "@app.class_definition\nclass Clip:\n    def apply(self, x):\n        return clip(x)\n",
                "@app.function(hide_code=True)\ndef clip(x):\n    return 1 if x > 1 else x\n",
            ],
            [("JAX301", "x > 1 else x")],
        ),
        ([IMPORTS, cell("jnp.zeros(3).at[0].set(1)", "jnp")], []),
        ([IMPORTS, cell("x = jnp.zeros(3)\nx.at[0].set(1)\nx", "jnp")], [("JAX402", "x.at[0].set(1)")]),
        ([IMPORTS, cell("a = b", "b"), cell("b = a", "a"), MUTATES], [("JAX401", "x[0] = 1")]),
        ([IMPORTS, cell("if True:\n    return"), MUTATES], [("JAX401", "x[0] = 1")]),
        ([IMPORTS, MUTATES.replace("= 1", "= 1  # jaxlint: ignore[JAX401]")], []),
    ],
    ids=[
        "in-order",
        "reversed",
        "options",
        "keys",
        "setup",
        "shown",
        "discarded",
        "cycle",
        "return",
        "ignored",
    ],
)
def test_cells_run_after_those_that_they_read(cli, write, cells, expected):
    text = HEAD + "".join(cells) + TAIL
    write("app.py", text)
    assert marked(cli, text) == expected


def test_a_private_name_belongs_to_its_cell(cli, write):
    a_list = cell("_x = [0]\ndef reset():\n    _x[0] = 1")
    write("app.py", HEAD + IMPORTS + a_list + cell("_x = jnp.zeros(3)\nreset()\n_x[1] = 2", "jnp, reset"))
    outcome = cli("check")
    assert places(outcome) == ["app.py:18:5: JAX401"]
    assert "`_x" in outcome.out


@pytest.mark.parametrize(
    ("head", "is_app"),
    [
        ("import marimo as mo\napp = mo.App()\n", True),
        ("from marimo import App as Book\napp: Book = Book()\n", True),
        ("import other as marimo\napp = marimo.App()\n", False),
        ("# import marimo\n# app = marimo.App()\nfrom web import app\n", False),
    ],
)
def test_imports_decide_what_is_an_app(cli, write, head, is_app):
    write("app.py", head + IMPORTS + MUTATES)
    assert codes(cli("check")) == ["JAX401"] * is_app


def test_an_app_is_checked_alike_after_it_was_imported(cli, write):
    function = "@app.function\ndef double(x):\n    return 2 * x\n"
    write("a.py", "import jax\nfrom book import double\njax.jit(double)(1)")
    write("book.py", HEAD + IMPORTS + MUTATES + function)
    assert places(cli("check")) == ["book.py:11:5: JAX401"]


def test_a_cell_that_marimo_could_not_parse_is_reported(cli, write):
    write("app.py", HEAD + 'app._unparsable_cell(r"""def f(:""", name="_")\n' + IMPORTS + MUTATES)
    assert places(cli("check")) == ["app.py:3:1: JAX001", "app.py:12:5: JAX401"]


def test_no_fix_defines_a_name_in_a_second_cell(cli, write):
    text = HEAD + IMPORTS + cell("x = jnp.zeros(3)", "jnp") + cell("x[0] = 1", "x")
    file = write("app.py", text)
    assert cli("check", "--diff", "--unsafe-fixes").out == ""
    assert codes(cli("check", "--fix", "--unsafe-fixes")) == ["JAX401"]
    assert file.read_text() == text
