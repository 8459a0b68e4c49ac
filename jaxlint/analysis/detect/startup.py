"""Settings that JAX reads once, and that a program makes too late or never."""

from __future__ import annotations

from collections.abc import Iterable

from jaxlint.analysis.detect.programs import starting_function
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import DeviceConfigSet
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.values.base import Namespace
from jaxlint.analysis.values.modules import Module
from jaxlint.analysis.values.sites import Node, Site

# In `Frame.private`: where the frame first computes with JAX, which starts the devices.
_STARTED = "started"
_DEVICE_VARIABLES = ("XLA_FLAGS", "CUDA_VISIBLE_DEVICES", "XLA_PYTHON_CLIENT_")
_DEVICE_OPTIONS = ("jax_num_cpu_devices", "jax_platforms")
# The option, its environment variable, and the functions of JAX and NumPyro that set it.
_X64_SWITCHES = frozenset(("jax_enable_x64", "JAX_ENABLE_X64", "enable_x64"))


def starts_devices(frame: Frame, node: Node) -> None:
    frame.private.setdefault(_STARTED, node)


def first_computation(frame: Frame) -> Site | None:
    node = frame.private.get(_STARTED)
    return node and frame.site(node)


def check_setting(name: str, call: Call) -> None:
    """Report a setting for the devices that a script makes after it has started them."""
    frame = call.frame
    first = name.startswith((*_DEVICE_VARIABLES, *_DEVICE_OPTIONS)) and (
        first_computation(frame) or _at_import(frame)
    )
    # The setting may be meant for another process.
    if first and frame.module.imported_modules.isdisjoint(("subprocess", "multiprocessing")):
        call.emit(DeviceConfigSet(call.site, name, first))


def check_distributed_start(call: Call) -> None:
    if call.frame.definition is None and (first := first_computation(call.frame)):
        call.emit(DeviceConfigSet(call.site, call.name, first))


def _at_import(frame: Frame) -> Site | None:
    module, interpreter = frame.module, frame.run.interpreter
    if (
        frame.definition
        and module.name != "__main__"
        and frame.definition.node is not starting_function(module)
    ):
        return None
    for statement in module.imports.values():
        namespace = interpreter.imported(statement._replace(member=None), module)
        imported = interpreter.module_of(namespace) if isinstance(namespace, Namespace) else None
        if imported is not None and imported.first_computation is not None:
            return imported.first_computation
    return module.first_computation


def may_enable_x64(program: Iterable[Module]) -> bool:
    return any(not _X64_SWITCHES.isdisjoint(module.member_names) for module in program)
