"""The table covers the functions that public JAX projects use, weighted by how often they do."""

import csv
from pathlib import Path

from jaxlint.analysis import avals
from jaxlint.analysis.avals.interface import ATTRIBUTES

# These are no operations from arrays to arrays, so the interpreter models them.
NOT_OPERATIONS = {
    "jax.lax": "cond scan fori_loop switch while_loop associative_scan map "
    "ScatterDimensionNumbers ConvDimensionNumbers",
    "jax.numpy": "vectorize apply_along_axis finfo iinfo issubdtype iscomplexobj isrealobj isscalar "
    "result_type promote_types can_cast dtype signedinteger unsignedinteger load save",
    "jax.nn.initializers": "normal lecun_normal lecun_uniform variance_scaling orthogonal glorot_uniform",
    "jax.random": "key_impl",
    "Array": "item tolist",
}


def has_rule(name):
    owner, _, short = name.rpartition(".")
    if owner == "Array" and short in (*ATTRIBUTES, "dtype"):
        return True
    if owner == "Array":
        row = avals.method_row(short)
    else:
        row = avals.row_for(name.replace("Array.at[]", "jax.Array.at")) or avals.row_for(
            f"{name}.__getitem__"
        )
    return bool(row and (row.shape or row.result))


def test_nearly_all_uses_have_a_shape_rule():
    with Path(__file__).with_name("function_use.tsv").open() as file:
        uses = {line["name"]: int(line["uses"]) for line in csv.DictReader(file, delimiter="\t")}
    for module, names in NOT_OPERATIONS.items():
        for name in names.split():
            del uses[f"{module}.{name}"]
    share = sum(count for name, count in uses.items() if has_rule(name)) / sum(uses.values())
    print(f"{share:.2%} of {sum(uses.values())} uses")
    assert share >= 0.99
