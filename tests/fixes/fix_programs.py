"""Random programs in which a fixable line may work, fail, or do both for different callers."""

import ast
import textwrap
from pathlib import Path

from jaxlint.findings import Finding
from jaxlint.fixes import find_fixes
from jaxlint.source.text import SourceFile

HEADER = "import contextlib\nimport functools\nimport math\n"
HEADER += "import jax\nimport jax.numpy as jnp\nimport numpy as np\n"

# A function's head, and how callers name the transformed function. Each takes `(x, n)`.
HEADS = [
    *[("@jax.jit\ndef f(x, n):", "f")] * 3,
    ("@jax.jit\ndef f(x, n=4):", "f"),
    ("@functools.partial(jax.jit, static_argnums=1)\ndef f(x, n):", "f"),
    ("@functools.partial(jax.jit, static_argnames=('n',))\ndef f(x, n):", "f"),
    ("@functools.partial(jax.vmap, in_axes=(0, None))\ndef f(x, n):", "f"),
    ("@jax.checkpoint\ndef f(x, n):", "f"),
    ("def f(x, n):", "jax.jit(f)"),
    ("def f(x, n):", "jax.jit(f, static_argnums=1)"),
]
# These bind `v`.
VALUES = [
    *["v = x", "v = n", "v = n", "v = x * 2", "v = x / 2", "v = x + x", "v = -x", "v = x[0]", "v = x.sum()"],
    *[
        "v = len(x)",
        "v = jnp.size(x)",
        "v = jnp.mean(x)",
        "v = x.copy()",
        "v = jnp.zeros(2)",
        "v = np.ones(2)",
    ],
    *["v = jnp.asarray(x)", "v = jnp.arange(2)", "v = jnp.split(jnp.ones(2), 2)", "v, _ = x", "v = n - 1"],
]
DETOURS = [
    *[""] * 8,
    "if len(x) == 2:\n    v = 100.0",
    "if len(x) == 2:\n    v = np.ones(2)",
    "[v := [1.0, 2.0] for _ in range(len(x) - 1)]",
    "def reset():\n    nonlocal v\n    v = np.ones(2)\nreset()",
    "for v in [np.ones(2)]:\n    pass",
    "match [1.0, 2.0]:\n    case [*v]:\n        pass",
    "v = v * 2",
    "v += 1",
]
# Lines for which a fix exists. They leave their result in `r`.
FAULTS = [
    *["r = np.exp(v)", "r = math.sqrt(v)", "r = math.exp(v)", "r = np.asarray(v)", "r = np.stack([v, v])"],
    *["r = np.maximum(v, n)", "r = np.flip(v)", "r = jnp.ones(int(math.sqrt(v)))"],
    *["v[0] = 5\nr = v", "v[0] += 1\nr = v", "v[v > 0] = 0\nr = v", "w = v\nv[:1] = [7]\nr = w"],
    *["r = v\nprint('v', v)", "r = v\nprint(f'{v:.1f}')", "r = v\nprint(float(v), 'of', n)"],
]
ARGUMENTS = [*["jnp.ones(2), 4"] * 3, "np.ones(2), 4", "[1.0, 2.0], 4", "jnp.ones(2, jnp.bfloat16), 100"]
CALLERS = [
    *["show({transformed}({arguments}))"] * 5,
    *["show(f({arguments}))"] * 3,
    "show({transformed}(jnp.ones(2)))",
    "def unused():\n    return {transformed}({arguments})",
    "try:\n    show({transformed}({arguments}))\nexcept TypeError:\n    show('caught')",
    "with contextlib.suppress(Exception):\n    show({transformed}({arguments}))",
    "with jax.disable_jit():\n    show({transformed}({arguments}))",
    "show(f.__wrapped__({arguments}))",
]
# What a wrongly added import or a trusted name would disturb.
PREAMBLES = [
    *[HEADER] * 6,
    HEADER + "jnp = np\n",
    HEADER + "def jit(function):\n    return function\njax = type('fake', (), {'jit': jit})\n",
]


def generate(random):
    """A program that reports what it computes through `show`, which the runner supplies."""
    head, transformed = random.choice(HEADS)
    steps = [random.choice(VALUES), random.choice(DETOURS), random.choice(FAULTS), "return r"]
    body = textwrap.indent("\n".join(filter(None, steps)), "    ")
    caller = random.choice(CALLERS).format(transformed=transformed, arguments=random.choice(ARGUMENTS))
    # This caller never runs, but gives the analysis a path on which the line fails.
    faulty = "@jax.jit\ndef faulty(x):\n    return f(jnp.asarray(x), x[0])"
    return f"{random.choice(PREAMBLES)}{head}\n{body}\n{faulty}\n{caller}\n"


def every_possible_finding(text):
    """A finding at each place where a rule with a safe fix could report one, rightly or not."""
    source = SourceFile(Path("program.py"), text)
    findings = []
    for node in ast.walk(source.tree):
        match node:
            case ast.Subscript(ctx=ast.Store()):
                code, place = "JAX401", node
            case ast.FormattedValue(value):
                code, place = "JAX302", value
            case ast.Call(ast.Name("print"), arguments) if not any(map(converts, arguments)):
                code, place = "JAX101", node
            case ast.Call():
                code, place = "JAX302", node
            case _:
                continue
        span = place.lineno, place.col_offset + 1, place.end_lineno, place.end_col_offset + 1
        findings.append(Finding(code, "", "error", "", "", source.path, *span))
    return findings


def converts(argument):
    return isinstance(argument, ast.Call | ast.JoinedStr | ast.NamedExpr)


def fixes_if_all_were_reported(text):
    return [fix for _, fix in find_fixes(SourceFile(Path("program.py"), text), every_possible_finding(text))]
