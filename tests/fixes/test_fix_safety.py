"""Which fixes count as safe. Every line is taken to be reported, so the analysis has no say."""

import textwrap

import pytest
from fix_programs import HEADER, fixes_if_all_were_reported


def verdicts(body, header=HEADER):
    """Whether each fix that the program could be given is safe."""
    return [fix.safe for fix in fixes_if_all_were_reported(header + textwrap.dedent(body) + "\n")]


def in_function(body, head="def f():"):
    return f"{head}\n{textwrap.indent(body, '    ')}"


JITTED = "@jax.jit\ndef f(x):\n    return np.exp(x)\n"


@pytest.mark.parametrize(
    "body",
    [
        JITTED,
        "@jax.jit\ndef f(x):\n    x = np.exp(x)\n    x = unknown(x)\n    return x",
        "@jax.jit\ndef f(x, y):\n    error = jnp.mean((x - y[0]) ** 2)\n    return math.sqrt(error)",
        "@jax.jit\ndef f(x):\n    def inner():\n        return np.exp(x)\n    return inner()",
        "@jax.jit\ndef f(x):\n    print(f'loss {x:.2f}')",
        "@jax.jit\ndef f(x):\n    print('loss', float(x))",
        "@jax.jit\ndef f(x):\n    return np.asarray(x - 1)",
        "@jax.vmap\n@jax.jit\ndef f(x):\n    return np.exp(x)",
        "@functools.partial(jax.jit, static_argnames='n')\ndef f(x, n):\n    return np.exp(x)",
        "f = jax.jit(lambda x: np.exp(x))",
        "def f(xs):\n    def step(carry, x):\n        a, b = carry\n        return (np.exp(a), b), x\n"
        "    return jax.lax.scan(step, (0.0, 0.0), xs)",
        JITTED + "try:\n    import optax\nexcept Exception:\n    pass",
        JITTED + "try:\n    f(1.0)\nexcept KeyError:\n    raise TypeError('no')",
        JITTED + "# jax.disable_jit() and __wrapped__ are only mentioned here",
    ],
)
def test_call_that_always_raises_has_a_safe_fix(body):
    assert verdicts(body) == [True]


@pytest.mark.parametrize(
    "body",
    [
        "def root(d):\n    return math.sqrt(d)\n@jax.jit\ndef f(x):\n    return root(x) / root(x.size)",
        "def f(x):\n    return np.exp(x)\nfast = jax.jit(f)",
        "def g():\n    def f(x):\n        return np.exp(x)\n    return jax.jit(f), f(1.0)",
        "@jax.jit\ndef f(x, scale=2.0):\n    return x * math.sqrt(scale)",
        "@functools.partial(jax.jit, static_argnums=1)\ndef f(x, n):\n    return math.sqrt(n)",
        "@functools.partial(jax.jit, static_argnums=-1)\ndef f(x, n):\n    return math.sqrt(n)",
        "@functools.partial(jax.jit, static_argnames=STATIC)\ndef f(x, n):\n    return math.sqrt(n)",
        "@functools.partial(jax.jit, **options)\ndef f(x, n):\n    return math.sqrt(n)",
        "@functools.partial(jax.vmap, in_axes=(0, None))\ndef f(x, n):\n    return math.sqrt(n)",
        "@jax.jit\n@on_host\ndef f(x):\n    return np.exp(x)",
        "@jax.jit\ndef f(state):\n    return math.sqrt(state.width)",
        "@jax.jit\ndef f(x):\n    return math.sqrt(jnp.size(x))",
        "@jax.jit\ndef f(x):\n    if x.ndim:\n        x = 2.0\n    return math.sqrt(x)",
        "@jax.jit\ndef f(x):\n    [x := 2.0 for _ in range(x.ndim)]\n    return math.sqrt(x)",
        "@jax.jit\ndef f(x):\n    def reset():\n        nonlocal x\n        x = 2.0\n    return math.sqrt(x)",
        "@jax.jit\ndef f(x):\n    return [math.sqrt(x) for x in x.shape]",
        "x = 4.0\n@jax.jit\ndef f(x, y=math.sqrt(x)):\n    return x * y",
        "@jax.jit\ndef f(batch):\n    batch.update(size=4)\n    return math.sqrt(batch['size'])",
        "@jax.jit\ndef f(mask):\n    return np.asarray(mask)",
        "@jax.jit\ndef f(x):\n    return np.diff(x, 0)",
        "@jax.jit\ndef f(x):\n    print('x', x)",
        "@jax.jit\ndef f(x):\n    print(f'{x:.2f}', unknown)",
        "def show(x):\n    print(f'{x:.2f}')\n@jax.jit\ndef f(x):\n    show(x)",
    ],
)
def test_call_that_may_work_has_no_safe_fix(body):
    assert set(verdicts(body)) == {False}


@pytest.mark.parametrize(
    "rest",
    [
        "with jax.disable_jit():\n    f(1.0)",
        "jax.config.update('jax_disable_jit', True)",
        "f.__wrapped__(1.0)",
        "jax.jit = lambda function: function",
        "setattr(np, 'exp', jnp.exp)",
        "from helpers import *",
        "get_ipython().run_line_magic('run', 'helpers.py')",
        "globals().update(np=jnp)",
        "try:\n    f(1.0)\nexcept TypeError:\n    pass",
        "try:\n    f(1.0)\nexcept (KeyError, jax.errors.TracerArrayConversionError):\n    pass",
        "def attempt(action):\n    try:\n        action(1.0)\n    except:\n        pass\nattempt(f)",
        "def attempt():\n    try:\n        f(1.0)\n    finally:\n        return",
        "with contextlib.suppress(Exception):\n    f(1.0)",
        "class Quiet:\n    def __exit__(self, *error):\n        return True",
        "@contextlib.contextmanager\ndef quiet():\n    try:\n        yield\n    except:\n        pass",
    ],
)
def test_no_fix_is_safe_where_the_program_could_survive_the_line(rest):
    assert verdicts(JITTED + rest) == [False]


@pytest.mark.parametrize(
    "before",
    [
        "total = x.sum() + x[0, 0] * len(x)",
        "rows, first = x.shape[0], x[0].copy()",
        "both = jnp.stack([x[0], x[1]])",
        "print(f'{x}', x.T)",
        "x = x.at[1].set(2) * 2",
        "x += 1",
        "if x[0, 0] > 0:\n    return x",
    ],
)
def test_update_of_an_own_array_has_a_safe_fix(before):
    assert verdicts(in_function(f"x = jnp.zeros((2, 3))\n{before}\nx[0, 0] = 5\nreturn x, x[0]")) == [True]


@pytest.mark.parametrize(
    "before",
    [
        "top, bottom = x[0], x[1]",
        "top, bottom = x",
        "self.row = x[0]",
        "row: jax.Array = x[0]",
        "rows = [x[0]]",
        "rows = {'top': x[:1].T}",
        "rows = [x[i] for i in range(2)]",
        "rows.append(x[0])",
        "flat = jnp.reshape(a=x, shape=-1)",
        "flat = x.reshape(-1)[:2]",
        "same = x.astype(x.dtype, copy=False)",
        "same = jax.device_put(x)",
        "same = x.block_until_ready()",
        "same = x if flag else None",
        "print(row := x[0])",
        "for row in x:\n    pass",
        "def later(held=x):\n    return held",
        "compiled = jax.jit(lambda: x.sum())",
        "len = rows.append\nlen(x)",
        "yield x",
        "x = other = jnp.zeros((2, 3))",
        "x = jnp.asarray(given)",
        "x = jnp.reshape(given, (2, 3))",
        "if flag:\n    x = np.zeros((2, 3))",
        "x = given / given.sum()",
        "x = given.copy()",
        "x = x * given",
        "x = jnp.split(x, 2)",
        "x = jax.device_get(x).copy()",
        "x = jax.tree.map(abs, given)",
        "def reset():\n    nonlocal x\n    x = {}",
    ],
)
def test_update_that_may_work_or_be_missed_has_no_safe_fix(before):
    assert verdicts(in_function(f"x = jnp.zeros((2, 3))\n{before}\nx[0, 0] = 5\nreturn x")) == [False]


@pytest.mark.parametrize(
    "body",
    [
        in_function("x = jnp.zeros(3)\nfor i in range(3):\n    x[i] = 1\n    rows.append(x)"),
        in_function("x = jnp.zeros(3)\nx[next(counter)] = next(counter)\nreturn x"),
        in_function("x = jnp.zeros(3)\nx[len(stack)] = stack.pop()\nreturn x"),
        in_function("x = jnp.zeros(3)\nx[i] = (i := 1)\nreturn x"),
        in_function("x = jnp.zeros(3, bool)\nx[x == 0] = 1\nreturn x"),
        in_function("x = jnp.arange(3)\nx[0] *= 0.5\nreturn x"),
        in_function("x = jnp.zeros(3)\nfor i in range(2):\n    x[i] += 1\nreturn x", "def f(range):"),
        in_function("y = x * 2\ny[0] = 1\nreturn y", "@jax.jit\ndef f(x):"),
        "def reset():\n    global x\n    x = [0]\nx = jnp.zeros(3)\nreset()\nx[0] = 1",
        "x = jnp.zeros(3)\ntry:\n    x[0] = 1\nexcept TypeError:\n    x = None",
    ],
    ids=["loop", "two calls", "pop", "walrus", "bool", "int", "own range", "list", "global", "caught"],
)
def test_update_whose_meaning_could_change_has_no_safe_fix(body):
    assert verdicts(body) == [False]


def test_name_that_can_fall_back_to_numpy_proves_nothing():
    header = "try:\n    import jax.numpy as jnp\nexcept ImportError:\n    import numpy as jnp\n"
    assert verdicts("x = jnp.zeros(3)\nx[0] = 1", header) == [False]


def test_names_that_depend_on_each_other_are_refuted_together():
    start = "a = jnp.zeros(3)\nb = jnp.zeros(3)\nfor _ in range(2):\n    a = b.copy()\n    b = a.copy()\n"
    end = "a[0] = 1\nb[0] = 1"
    assert verdicts(start + end) == [True, True]
    assert verdicts(start + "    a = [0]\n" + end) == [False, False]
