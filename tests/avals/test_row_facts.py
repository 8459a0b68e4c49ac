"""Each row's signature and facts are compared with the installed libraries."""

import inspect
from random import Random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from aval_examples import example
from aval_oracle import function_of, run

from jaxlint.analysis import avals
from jaxlint.analysis.avals import SCALAR, Aval, Shape, dtype_named

pytestmark = pytest.mark.filterwarnings("ignore")
# `fix` was removed in JAX 0.10, and its row serves code for earlier releases.
ROWS = {name: row for name, row in avals.all_rows().items() if name != "jax.numpy.fix"}
INT32, FLOAT32 = dtype_named("int32"), dtype_named("float32")


def having(fact):
    return [name for name, row in ROWS.items() if getattr(row, fact)]


def declared_parameters(name):
    """The library's parameters; `None` where it takes its operands by position only, or does not say."""
    try:
        parameters = inspect.signature(function_of(name)).parameters
    except ValueError:
        return None
    is_generic = next(iter(parameters), None) == "args" or name.endswith("__getitem__")
    return None if is_generic or name.startswith("jax.Array") else parameters


def signature_faults(row, theirs):
    ours = row.signature
    by_position = [
        one for one in theirs.values() if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)
    ]
    if len(ours.positional) > len(by_position):
        yield "too many positional parameters"
    matched = dict(zip(ours.positional, by_position, strict=False))
    for name in ours.named:
        parameter = matched.get(name) or theirs.get(name)
        if parameter is None or (parameter.name != name and parameter.kind != parameter.POSITIONAL_ONLY):
            yield f"no parameter {name}"
        elif name in ours.defaults and type(parameter.default) in (int, float, bool, str, tuple, type(None)):
            # Releases spell the default of `ddof` in two ways, and no rule reads it.
            if parameter.default != ours.defaults[name] and name != "ddof":
                yield f"{name} defaults to {parameter.default}"
        elif name in ours.defaults and parameter.default is parameter.empty:
            yield f"{name} has no default"


def test_signatures_are_those_of_the_libraries():
    declared = {name: theirs for name in ROWS if (theirs := declared_parameters(name))}
    assert len(declared) > 500
    faults = {name: list(signature_faults(ROWS[name], theirs)) for name, theirs in declared.items()}
    # NumPy's `arange` calls its first parameter `start_or_stop`, or has no signature.
    assert {name: found for name, found in faults.items() if found and name != "numpy.arange"} == {}


def test_facts_name_parameters():
    for row in ROWS.values():
        names = {*row.signature.named, row.signature.rest}
        assert {*row.static, row.sized_by or row.signature.rest} <= names, row.name


def legal_call(name, suits=lambda args, bound: True):
    """A call that JAX accepts, and its result."""
    row, random = ROWS[name], Random(name)
    for _ in range(3000):
        args, keywords = example(row, random)
        if suits(args, row.bind(args, keywords)):
            result = run(function_of(name), args, keywords, False)
            if not isinstance(result, Exception):
                return args, keywords, result
    pytest.fail(f"no example suits {name}")


def replaced(row, args, keywords, parameter, operand):
    if parameter in keywords:
        return args, {**keywords, parameter: operand}
    position = len(row.signature.positional) if parameter == row.signature.rest else row.position(parameter)
    return [*args[:position], operand, *args[position + 1 :]], keywords


def traced(operand):
    return tuple(map(traced, operand)) if type(operand) in (tuple, list) else Aval(SCALAR, INT32)


@pytest.mark.parametrize("name", having("static"))
def test_static_parameters_refuse_a_tracer(name):
    row = ROWS[name]
    for parameter in row.static:

        def given(args, bound, parameter=parameter):
            return args[1:] if parameter == row.signature.rest else bound.get(parameter) not in (None, (), [])

        args, keywords, _ = legal_call(name, given)
        operand = args[1] if parameter == row.signature.rest else row.bind(args, keywords)[parameter]
        result = run(function_of(name), *replaced(row, args, keywords, parameter, traced(operand)), False)
        assert isinstance(result, Exception), parameter


@pytest.mark.parametrize("name", having("sized_by"))
def test_a_keyword_fixes_a_size_that_depends_on_values(name):
    row, vector = ROWS[name], Aval(Shape((4,)), INT32)
    args = [vector for parameter in row.signature.positional if parameter not in row.signature.defaults]
    assert isinstance(run(function_of(name), args, {}, False), jax.errors.ConcretizationTypeError)
    assert not isinstance(run(function_of(name), args, {row.sized_by: 2}, False), Exception)


@pytest.mark.parametrize("name", having("rejects_list"))
def test_a_list_is_refused(name):
    args, keywords, _ = legal_call(
        name, lambda args, _: isinstance(args[0], Aval) and args[0].shape.dims and 0 not in args[0].shape.dims
    )
    nested = np.ones(args[0].shape.dims, int if args[0].dtype.is_integer else float).tolist()
    assert isinstance(run(function_of(name), [nested, *args[1:]], keywords, False), TypeError)


@pytest.mark.parametrize("name", having("gives_mask"))
def test_a_mask_is_boolean(name):
    assert legal_call(name)[2].dtype == bool


# `top_k` has the fact for the sake of its indices, and `imag` for the sake of real operands.
@pytest.mark.parametrize("name", sorted({*having("no_derivative")} - {"jax.lax.top_k", "jax.lax.imag"}))
def test_no_derivative_flows(name):
    _, _, result = legal_call(name)
    if any(jnp.issubdtype(leaf.dtype, jnp.inexact) for leaf in jax.tree.leaves(result)):
        others = {"full_like": [1.0], "one_hot": [3], "heaviside": [0.5], "floor_divide": [0.7]}
        rest = ["int32"] if "bitcast" in name else others.get(name.rpartition(".")[2], [])
        jacobian = jax.jacfwd(lambda x: function_of(name)(x, *rest).astype(float))(np.float32([0.3, -1.6]))
        assert not jacobian.any()
    else:
        assert jax.tree.leaves(result)


def test_binding_takes_values_of_any_type():
    row = avals.row_for("jax.numpy.sum")
    assert row.bind(["x", "zero"], {"keepdims": "yes"}) == {"a": "x", "axis": "zero", "keepdims": "yes"}
    assert [row.position("axis"), avals.row_for("jax.numpy.nonzero").position("size")] == [1, None]
    assert avals.method_row("sum") is row
    assert avals.method_row("tolist") is None
