"""Arguments that name a dtype."""

from __future__ import annotations

from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import WideTypeRequested
from jaxlint.analysis.machine.frame import Note
from jaxlint.analysis.values.base import Const, External, Value

_WIDE = ("float64", "complex128", "double")


def dtype_name(dtype: Value | None) -> str:
    if isinstance(dtype, External):
        module, _, name = dtype.name.rpartition(".")
        return name if module in ("jax.numpy", "numpy", "builtins") else ""
    return dtype.value if isinstance(dtype, Const) and isinstance(dtype.value, str) else ""


def is_boolean(dtype: Value | None) -> bool:
    return dtype_name(dtype) in ("bool", "bool_")


def is_floating(dtype: Value | None) -> bool:
    """Whether a conversion to `dtype`, if any, is sure to keep a derivative."""
    return dtype is None or dtype_name(dtype).startswith(("float", "bfloat"))


def check_dtype(dtype: Value | None, call: Call) -> None:
    """Note a request for double precision. Only a whole program shows whether it is honoured."""
    if dtype is not None and (name := dtype_name(dtype)) in _WIDE:
        call.frame.note(Note(WideTypeRequested(call.site, name)))
