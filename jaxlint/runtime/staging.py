"""Traces plain, `jax.jit`, `nnx.jit` and `eqx.filter_jit` functions, each as its own call would."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import Literal

from jaxlint.runtime.inspection import input_names
from jaxlint.runtime.signatures import named_arguments

_ARRAYS = (jax.Array, jax.ShapeDtypeStruct, jax.Ref, np.ndarray, np.generic)
# The scalars that are traced. An integer or a flag may be static in the real call, so it stays static.
_SCALARS = (float, complex)


@dataclass(frozen=True, slots=True)
class Staged:
    # A `jax.stages.Traced`.
    traced: Any
    # The name of each of its inputs, and by name, the shardings that the caller gave.
    names: Sequence[str]
    shardings: Mapping[str, Any]


def stage(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Staged:
    arguments = named_arguments(function, args, kwargs)
    flattened: list[Any] = [(name, *jax.tree.flatten_with_path(value)) for name, value in arguments.items()]
    leaves = {name + jax.tree_util.keystr(path): leaf for name, found, _ in flattened for path, leaf in found}
    shardings = {name: getattr(leaf, "sharding", None) for name, leaf in leaves.items()}
    if hasattr(function, "trace") and hasattr(function, "lower"):
        traced = function.trace(*args, **kwargs)
        traced = getattr(traced, "traced", traced)  # Flax NNX wraps it.
        return Staged(traced, input_names(traced.jaxpr), shardings)
    # Equinox's wrapper has `lower` alone, and that would take a ShapeDtypeStruct for a static value.
    is_filtered = hasattr(function, "lower")
    kinds = _ARRAYS if is_filtered else _ARRAYS + _SCALARS
    dynamic = {name: leaf for name, leaf in leaves.items() if isinstance(leaf, kinds)}

    def on_arrays(*arrays: Any) -> Any:
        remaining = iter({**leaves, **dict(zip(dynamic, arrays, strict=True))}.values())
        values = [tree.unflatten([next(remaining) for _ in found]) for _, found, tree in flattened]
        result = function(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))
        return jax.tree.map(lambda leaf: leaf if isinstance(leaf, kinds) else None, result)

    traced = jax.jit(on_arrays).trace(*dynamic.values())
    if is_filtered and (donated := _donated_inside(traced.jaxpr)):
        traced = jax.jit(on_arrays, donate_argnums=donated).trace(*dynamic.values())
    return Staged(traced, list(dynamic), shardings)


def _donated_inside(jaxpr: Any) -> list[int]:
    """JAX honours donation only on the outermost `jit`."""
    donated = {
        atom
        for equation in jaxpr.eqns
        for atom, flag in zip(equation.invars, equation.params.get("donated_invars", ()), strict=False)
        if flag and not isinstance(atom, Literal)
    }
    return [index for index, variable in enumerate(jaxpr.jaxpr.invars) if variable in donated]
