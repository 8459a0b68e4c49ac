"""What the libraries' own layers need of the code around them."""

from __future__ import annotations

from typing import NamedTuple

from jaxlint.analysis.detect.frameworks.linen_modules import declares
from jaxlint.analysis.detect.frameworks.needs import need
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import TypeFault
from jaxlint.analysis.values.base import Const, Value, constant

_WITH_PARAMETERS = ("Dense", "DenseGeneral", "Conv", "ConvTranspose", "Embed", "Einsum")
# The option that turns a linen layer's training off, and its position in the constructor.
_SWITCHES = {"Dropout": ("deterministic", 2), "BatchNorm": ("use_running_average", 0)}


class Training(NamedTuple):
    """What a linen layer's constructor settles."""

    is_off: bool | None = None
    # The stream from which it is sure to draw while it trains.
    stream: str | None = None


def built(call: Call) -> Training:
    library, _, name = call.name.rpartition(".")
    if library.startswith("haiku"):
        need(call, "transform")
    elif library == "flax.nnx" and name != "Dropout" and call.is_complete and "rngs" not in call.keywords:
        problem = f"`{call.callee_text}` needs `rngs` to make its parameters"
        call.emit(TypeFault(call.site, "missing rng", problem, "pass `rngs=nnx.Rngs(seed)`"))
    elif library == "flax.linen":
        declares(call)
        if name in _SWITCHES and call.is_complete:
            option, position = _SWITCHES[name]
            stream = _dropout_stream(call) if name == "Dropout" else None
            return Training(constant(call.get(position, option), bool), stream)
    return Training()


def _dropout_stream(call: Call) -> str | None:
    # At the rates 0 and 1, nothing is drawn.
    rate = constant(call.get(0, "rate"), float)
    stream: str | None = constant(call.get(3, "rng_collection") or Const("dropout"), str)
    return stream if rate is not None and 0 < rate < 1 else None


def called(dotted: str, training: Training, options: list[Value], call: Call) -> None:
    """`options` are the positional arguments after the layer's input."""
    library, _, name = dotted.rpartition(".")
    if dotted == "haiku.BatchNorm":
        need(call, "write", "state")
    if library != "flax.linen":
        return
    need(call, "binding")
    if name in _WITH_PARAMETERS:
        need(call, "read", "params")
    if name not in _SWITCHES or not call.is_complete:
        return
    switch = options[0] if options else call.keywords.get(_SWITCHES[name][0])
    trains = (training.is_off if switch is None else constant(switch, bool)) is False
    if name == "BatchNorm":
        need(call, "read", "batch_stats")
        if trains:
            need(call, "write", "batch_stats")
    elif trains and training.stream and len(options) < 2 and "rng" not in call.keywords:
        need(call, "stream", training.stream)
