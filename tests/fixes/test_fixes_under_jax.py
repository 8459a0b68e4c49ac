"""Under real JAX, each program misbehaves as it is written and behaves once it is fixed."""

import contextlib
import itertools
import textwrap
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from samples import CHECKS

from jaxlint import Checker
from jaxlint.fixes import FIXABLE, fix_content, operations
from jaxlint.fixes.host_math import TAKING_ANY_OBJECT, TAKING_TRACERS, TWINS
from jaxlint.rules.catalogue import find_rule

HEADER = "import math\nimport jax\nimport jax.numpy as jnp\nimport numpy as np\n"


@pytest.fixture
def fixed(tmp_path):
    """The text with its fixes made. They must leave no finding, and nothing for a second run to do."""

    def check(data):
        return Checker().check(tmp_path / "program.py", data).findings

    def fixed(text, unsafe):
        data, count = fix_content(tmp_path / "program.py", text.encode(), check, unsafe)
        assert count > 0
        assert check(data) == ()
        return data.decode()

    return fixed


def program(body, signature="main()", decorator=""):
    return f"{HEADER}{decorator}\ndef {signature}:\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"


def run(text, *arguments):
    namespace = {}
    exec(text, namespace)
    result = namespace["main"](*arguments)
    jax.effects_barrier()
    return result


@pytest.mark.parametrize(
    "statement",
    [
        "x[1, 2] = 9",
        "x[0] += 2",
        "x[:, 1:] -= x[:, :2]",
        "x[-1, ...] *= 3",
        "x[1, ::2] /= 4",
        "x[0, 1] **= 3",
        "x[0] = 7, 8, 9",
        "x[0] = (\n    x[1]  # the row below\n    * 2\n)",
        "x[0] = (1 + 2) * (3 + 4)",
        "x[0] = (x[1]).sum()",
        "x[x > 2] = -1",
        "for i in range(2):\n    x[i, i] += i + 1",
        "x[0] = 1; x[1] = x[0] + 1",
    ],
)
def test_item_assignment_computes_what_numpy_would(statement, fixed):
    body = f"x = jnp.arange(6.0).reshape(2, 3)\n{statement}\nreturn x"
    text = program(body, decorator="@jax.jit")
    with pytest.raises(TypeError, match="immutable"):
        run(text)
    np.testing.assert_allclose(run(fixed(text, unsafe=False)), run(program(body.replace("jnp", "np"))))


@pytest.mark.parametrize(
    ("statement", "result"),
    [
        ("x.at[0].set(5)", [5, 1, 2]),
        ("x.at[0].add(1).at[1].multiply(4)", [4, 4, 2]),
        ("x.sort()", [1, 2, 3]),
        ("for i in range(2):\n    x.at[i].set(0)", [0, 0, 2]),
    ],
)
def test_discarded_update_is_kept(statement, result, fixed):
    text = program(f"x = jnp.array([3, 1, 2])\n{statement}\nreturn x")
    assert run(text).tolist() == [3, 1, 2]
    assert run(fixed(text, unsafe=True)).tolist() == result


@pytest.mark.parametrize(
    "expression",
    [
        "np.exp(x)",
        "np.sqrt(np.abs(np.sin(x)))",
        "np.linalg.norm(x - 1, axis=0)",
        "np.stack([x, x / 2], axis=1)",
        "math.sqrt(x[0]) + math.log(x[1])",
    ],
)
def test_host_math_runs_on_a_tracer(expression, fixed):
    text, x = program(f"return {expression}", "main(x)", "@jax.jit"), np.array([0.5, 2.0])
    with pytest.raises(jax.errors.JAXTypeError):
        run(text, x)
    expected = run(program(f"return {expression}", "main(x)"), x)
    np.testing.assert_allclose(run(fixed(text, unsafe=False), x), expected, rtol=1e-5)


def resolve(root, dotted):
    for name in dotted.split("."):
        root = getattr(root, name)
    return root


def test_every_twin_gives_the_result_of_its_original():
    matrix = np.array([[0.75, 0.25], [0.25, 0.5]], np.float32)
    special = {
        "acosh": (1.5,),
        "arccosh": (matrix + 1,),
        "interp": (matrix[0], matrix[1], matrix[0]),
        "expand_dims": (matrix, 1),
        "roll": (matrix, 1),
    }
    arguments = {}
    for name, twin in TWINS.items():
        usual = (0.75, 0.5) if name.startswith("math.") else (matrix, matrix[::-1] / 3, matrix * 2)
        arguments[name] = special.get(twin.name, usual[: twin.positional.start])

    # One program for all, because compiling each takes far longer than running it.
    results = jax.jit(lambda: {name: resolve(jnp, TWINS[name].name)(*arguments[name]) for name in TWINS})()
    for name, result in results.items():
        module, _, function = name.partition(".")
        expected = resolve(__import__(module), function)(*arguments[name])
        np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-6, err_msg=name)


def works_under_jit(function, arguments):
    """Whether `function` takes what `arguments` makes of a tracer, of any of the usual shapes."""
    for shape in ((), (1,), (2, 2)):
        with contextlib.suppress(TypeError, ValueError, AttributeError, IndexError, KeyError):
            jax.make_jaxpr(lambda x: [function(*arguments(x)), 0][1])(np.ones(shape))
            return True
    return False


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(TWINS.keys() - TAKING_TRACERS))
def test_original_of_a_safe_twin_always_raises(name):
    module, _, function = name.partition(".")
    count = TWINS[name].positional.start
    wrappers = [lambda x: x, lambda x: [x, x]]
    if name not in TAKING_ANY_OBJECT:
        wrappers += [lambda x: None, lambda x: {"a": x}]
    for position, wrap, more in itertools.product(range(count), wrappers, ([], [0])):

        def arguments(x, position=position, wrap=wrap, more=more):
            return [wrap(x) if index == position else 1.0 for index in range(count)] + more

        assert not works_under_jit(resolve(__import__(module), function), arguments)


@pytest.mark.filterwarnings("ignore")
def test_listed_operations_give_what_the_evidence_takes_them_to():
    key = jax.random.key(0)

    def check(x):
        special = {
            **dict.fromkeys(["zeros", "ones", "empty", "identity", "eye", "arange"], (2,)),
            **dict.fromkeys(["maximum", "minimum", "power", "dot", "matmul", "outer", "full_like"], (x, x)),
            **dict.fromkeys(["where", "clip"], (x, x, x)),
            **dict.fromkeys(["full", "linspace"], (2, 3)),
            **dict.fromkeys(["normal", "uniform"], (key,)),
            "randint": (key, (), 0, 2),
            "sigmoid": (x / 2,),
            "reshape": (x, -1),
            "swapaxes": (x, 0, 1),
            "expand_dims": (x, 0),
        }
        derived = operations.COMPUTING_FUNCTIONS | operations.VIEW_FUNCTIONS
        for name in derived | operations.MAKERS:
            result = resolve(jax, name.partition(".")[2])(*special.get(name.rpartition(".")[2], (x,)))
            assert isinstance(result, jax.core.Tracer if name in derived else jax.Array), name
            if name in operations.FLOAT_FUNCTIONS or name in operations.FLOAT_MAKERS:
                assert jnp.issubdtype(result.dtype, jnp.floating), name

    jax.make_jaxpr(check)(np.ones((2, 2), np.int32))


@pytest.mark.parametrize(
    "call",
    [
        "print(x)",
        "print(f'loss {x:.2f}')",
        "print(f'{x.item():.2f}', float(x * 2))",
        "print('x:', x, '{is}', 3, sep=' | ', flush=True)",
        "print(f'x={x:.2f} {{twice}} {x * 2}')",
        "print('{} and {:.1f}'.format(x, x + 1))",
        'print("it\'s \\"é\\"\\t", x)',
        "label = 'loss'; print(label, x)",
    ],
)
def test_print_shows_the_value_on_every_call(call, fixed, capsys):
    def output(text):
        run(f"{text}\nstep = main\ndef main():\n    step(jnp.array(1.5)), step(jnp.array(2.5))")
        return capsys.readouterr().out

    text = program(f"{call}\nreturn x", "main(x)", "@jax.jit")
    expected = output(program(f"{call}\nreturn x", "main(x)"))
    try:
        assert output(text) != expected
    except TypeError as error:
        assert "format" in str(error) or "concrete value" in str(error)
    assert output(fixed(text, unsafe=True)) == expected


@pytest.mark.parametrize(
    "body",
    [
        "a = jax.random.normal(key)\nb = jax.random.normal(key)\nreturn a, b",
        "return jax.random.normal(key), jax.random.normal(key)",
        "a = jax.random.normal(key)\nb = jax.random.normal(key)\nc = jax.random.normal(key)\nreturn a, b, c",
        "draws = []\nfor _ in range(3):\n    draws.append(jax.random.normal(key))\nreturn draws",
        "return [" + "jax.random.normal(key), " * 4 + "]",
        "draws = []\nfor _ in range(2):\n"
        + "    draws.append(jax.random.normal(key))\n" * 3
        + "return draws",
        "def draw(scale, k):\n    return scale * jax.random.normal(k)\n"
        "two = 2\nreturn draw(two, key), draw(two, key)",
        "subkey = 0\na = jax.random.normal(key=key)\nb = jax.random.normal(key)\nreturn a + subkey, b",
    ],
)
def test_split_gives_each_draw_its_own_key(body, fixed):
    text = program(body, "main(key)")
    assert len(np.unique(run(text, jax.random.key(0)))) == 1
    draws = run(fixed(text, unsafe=True), jax.random.key(0))
    assert len(np.unique(draws)) == len(draws)


def test_used_and_split_key_passes_the_checker_of_jax(fixed):
    text = (CHECKS / "key-used-and-split" / "bad.py").read_text()
    with jax.debug_key_reuse(True):
        with pytest.raises(jax.errors.KeyReuseError):
            run(text)
        assert run(fixed(text, unsafe=True)).shape == (4,)


@pytest.mark.parametrize("code", sorted(FIXABLE))
def test_specification_is_mended(code, fixed):
    text = Path(CHECKS, find_rule(code).name, "bad.py").read_text()
    assert np.isfinite(run(fixed(text, unsafe=True))).all()
