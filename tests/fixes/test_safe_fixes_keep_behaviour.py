"""A safe fix never changes a program that worked: programs run under real JAX, before and after `--fix`.

`JAXLINT_FIX_PROGRAMS` and `JAXLINT_FIX_SEED` choose how many programs are generated, and which.
"""

import contextlib
import io
import os
import random
import warnings
from collections import Counter
from pathlib import Path

import jax
import pytest
from fix_programs import HEADER, every_possible_finding, generate

from jaxlint.fixes import fix_content

COUNT = int(os.environ.get("JAXLINT_FIX_PROGRAMS", "600"))
SEED = int(os.environ.get("JAXLINT_FIX_SEED", "0"))


def behaviour(text):
    """What a program shows and prints, with types and dtypes; None if it raises."""
    shown, printed = [], io.StringIO()

    def show(result):
        shown.append((type(result), repr(result)))

    with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
        try:
            exec(text, {"show": show})
            jax.effects_barrier()
        except Exception:
            return None
    return shown, printed.getvalue()


def judge(before, after):
    """Requires that a working program behaves as it did, and says what happened."""
    if before == after:
        return "unchanged"
    if (expected := behaviour(before)) is None:
        return "repaired" if behaviour(after) else "broken"
    assert behaviour(after) == expected, f"before:\n{before}\nafter:\n{after}"
    return "kept"


@pytest.fixture(scope="module")
def programs():
    generator = random.Random(SEED)
    return [generate(generator) for _ in range(COUNT)]


def test_plain_fix_keeps_what_generated_programs_do(programs, cli, write):
    files = {write(f"program_{number}.py", text): text for number, text in enumerate(programs)}
    assert cli("check", "--fix", "--no-cache", "--jobs", 1).status in (0, 1)
    outcomes = Counter(judge(text, file.read_text()) for file, text in files.items())
    assert outcomes["repaired"] and outcomes["kept"], outcomes


def fixed_everywhere(text, unsafe):
    def check(data):
        return every_possible_finding(data.decode())

    return fix_content(Path("program.py"), text.encode(), check, unsafe)[0].decode()


def test_safe_fix_keeps_what_they_do_even_if_the_finding_is_false(programs):
    outcomes = Counter(judge(text, fixed_everywhere(text, unsafe=False)) for text in programs)
    assert outcomes["repaired"] and outcomes["kept"], outcomes


def test_the_programs_would_expose_an_unsafe_fix(programs):
    with pytest.raises(AssertionError, match="before:"):
        for text in programs:
            judge(text, fixed_everywhere(text, unsafe=True))


TRACED_CALLER = "@jax.jit\ndef faulty(x):\n    return helper(jnp.asarray(x))\n"


@pytest.mark.parametrize(
    "body",
    [
        f"def helper(v):\n    out = v / v.sum()\n    out[0] = 0\n    return out\n{TRACED_CALLER}"
        "show(helper(np.ones(2)))",
        f"def helper(d):\n    return 1 / np.sqrt(d)\n{TRACED_CALLER}"
        "show(jax.jit(lambda q: q * helper(q.shape[-1]))(jnp.ones(4, jnp.bfloat16)))",
        f"def helper(d):\n    return math.sqrt(d)\n{TRACED_CALLER}"
        "show(jax.jit(lambda x: x.reshape(int(helper(x.size)), -1))(jnp.ones(4)))",
        f"def helper(d):\n    return math.exp(d)\n{TRACED_CALLER}show(jax.jit(lambda: helper(100) > 1e50)())",
        "from jax import export\n@jax.jit\ndef f(x):\n    print('x', x)\n    return x\n"
        "show(export.export(f)(jnp.ones(2)).fun_name)",
        "names = np.array(['a'])\n@jax.jit\ndef f(x):\n    print(names[:1], x)\n    return x\nshow(f(1.0))",
    ],
    ids=["numpy caller", "dtype", "static shape", "range", "export", "numpy strings"],
)
def test_working_program_that_only_an_unsafe_fix_changes(body, fix):
    text = f"{HEADER}{body}\n"
    assert fix(text) == text
    assert behaviour(text) not in (None, behaviour(fix(text, unsafe=True)))
