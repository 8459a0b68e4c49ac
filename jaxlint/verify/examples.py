"""Turns the command line's descriptions into a mesh and abstract arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from jaxlint.source.errors import UsageError
from jaxlint.verify.arguments import ArraySpec
from jaxlint.verify.launch import one_line

Call = tuple[Sequence[Any], Mapping[str, Any]]


def build_mesh(axes: Mapping[str, int], is_explicit: bool) -> Mesh:
    needed, devices = math.prod(axes.values()), jax.devices()
    if needed > len(devices):
        raise UsageError(
            f"the mesh needs {needed} devices, but JAX has {len(devices)} ({devices[0].platform}): "
            f"use --devices {needed} to simulate them"
        )
    grid = np.array(devices[:needed]).reshape(tuple(axes.values()))
    return Mesh(
        grid, tuple(axes), axis_types=(AxisType.Explicit if is_explicit else AxisType.Auto,) * len(axes)
    )


def described_call(arguments: Sequence[tuple[str | None, object]], mesh: Mesh | None) -> Call:
    values = [(name, _abstract(v, mesh) if isinstance(v, ArraySpec) else v) for name, v in arguments]
    return [value for name, value in values if name is None], {name: value for name, value in values if name}


def returned_call(factory: Callable[[], Any], name: str) -> Call:
    """The factory gives a tuple of positional arguments, or a dict of keyword arguments."""
    try:
        result = factory()
    except (Exception, SystemExit) as error:
        raise UsageError(f"--args-from {name}: {one_line(error)}") from error
    if type(result) in (tuple, list):
        return result, {}
    if isinstance(result, dict) and all(isinstance(key, str) for key in result):
        return (), result
    raise UsageError(f"--args-from {name}: it must return a tuple or a dict, not {type(result).__name__}")


def _abstract(array: ArraySpec, mesh: Mesh | None) -> Any:
    spec = PartitionSpec(*(axes or None for axes in array.spec))  # type: ignore[no-untyped-call]
    dtype = jax.eval_shape(jax.random.key, 0).dtype if array.dtype == "key" else jax.numpy.dtype(array.dtype)
    sharding = None if mesh is None else NamedSharding(mesh, spec)
    return jax.ShapeDtypeStruct(array.shape, dtype, sharding=sharding)  # type: ignore[no-untyped-call]
