"""Meshes, partition specs and devices."""

from __future__ import annotations

from jaxlint.analysis.detect.programs import starting_function
from jaxlint.analysis.libraries.jax.arrays import note_device_count
from jaxlint.analysis.libraries.jax.shapes import shape_fact
from jaxlint.analysis.libraries.registry import ALIASES, method, model
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.containers import children, constants_in, new_dict
from jaxlint.analysis.machine.events import DeviceConfigSet, DuplicateMeshAxis, UnknownMeshAxis
from jaxlint.analysis.machine.frame import Frame, Note
from jaxlint.analysis.values import facts
from jaxlint.analysis.values.base import (
    HOST,
    NONE,
    NUMBER,
    UNKNOWN,
    Const,
    Data,
    Entries,
    Namespace,
    Opaque,
    Tuple,
    Value,
    constant,
)
from jaxlint.analysis.values.sites import Site

SHARDING = "jax.sharding"
ALIASES.update(
    {
        "jax.P": f"{SHARDING}.PartitionSpec",
        "jax.NamedSharding": f"{SHARDING}.NamedSharding",
        "jax.experimental.PartitionSpec": f"{SHARDING}.PartitionSpec",
    }
)
# What JAX reads once, when it first touches a device.
_STARTUP_VARIABLES = ("XLA_FLAGS", "CUDA_VISIBLE_DEVICES", "XLA_PYTHON_CLIENT_")
_STARTUP_OPTIONS = ("jax_num_cpu_devices", "jax_platforms")


def _starts_backend(call: Call) -> None:
    frame = call.frame
    frame.first_computation = frame.first_computation or call.node


@model("jax", "devices local_devices")
def _devices(call: Call) -> Value:
    _starts_backend(call)
    return Data("host", fact=facts.DEVICES)


@model("jax", "device_count local_device_count process_count process_index default_backend")
def _device_count(call: Call) -> Value:
    _starts_backend(call)
    return HOST if call.short_name == "default_backend" else NUMBER


def configure_devices(setting: Value, call: Call) -> None:
    """Report a start-up setting that a script makes after it has started the backend."""
    frame, name = call.frame, constant(setting, str)
    if name is not None and name.startswith((*_STARTUP_VARIABLES, *_STARTUP_OPTIONS)):
        # The setting may be meant for another process.
        first = _first_computation(frame)
        if first is not None and frame.module.imported_modules.isdisjoint(("subprocess", "multiprocessing")):
            call.emit(DeviceConfigSet(call.site, name, first))


def _runs_as_program(frame: Frame) -> bool:
    module = frame.module
    return module.name == "__main__" or getattr(frame.definition, "node", None) is starting_function(module)


def _first_computation(frame: Frame) -> Site | None:
    """What has started the devices before this point: in this frame, or at import."""
    if frame.first_computation is not None:
        return frame.site(frame.first_computation)
    if frame.definition is not None and not _runs_as_program(frame):
        return None
    module, interpreter = frame.module, frame.run.interpreter
    for statement in module.imports.values():
        namespace = interpreter.imported(statement._replace(member=None), module)
        imported = interpreter.module_of(namespace) if isinstance(namespace, Namespace) else None
        if imported is not None and imported.first_computation is not None:
            return imported.first_computation
    return module.first_computation


@model("jax.config", "update")
@model("os.environ", "__setitem__ setdefault")
def _configure(call: Call) -> Value:
    configure_devices(call.get(0) or UNKNOWN, call)
    return UNKNOWN


@model("numpyro", "set_host_device_count")
@model("chex", "set_n_cpu_devices")
def _set_device_count(call: Call) -> Value:
    configure_devices(Const("XLA_FLAGS"), call)
    return NONE


@model("jax.distributed", "initialize")
def _initialize(call: Call) -> Value:
    frame = call.frame
    if frame.first_computation is not None and frame.definition is None:
        call.emit(
            DeviceConfigSet(call.site, "jax.distributed.initialize", frame.site(frame.first_computation))
        )
    return NONE


@model("jax", "make_mesh")
@model(SHARDING, "Mesh AbstractMesh")
def _mesh(call: Call) -> Value:
    if call.short_name == "make_mesh" and "devices" not in call.keywords:
        note_device_count(shape_fact(call.get(0, "axis_shapes"), call.frame.heap), call)
    names = constants_in(call.get(1, "axis_names"), call.frame.heap)
    return UNKNOWN if names is None else Opaque("mesh", detail=(call.site, tuple(map(str, names))))


@method("mesh", "axis_names.getter")
def _axis_names(call: Call) -> Tuple:
    mesh = call.args[0]
    return Tuple(tuple(map(Const, mesh.detail[1] if isinstance(mesh, Opaque) else ())))


@method("mesh", "shape.getter")
def _mesh_shape(call: Call) -> Value:
    return new_dict(Entries({constant(name, str): NUMBER for name in _axis_names(call).items}))


@model("jax.experimental.mesh_utils", "create_device_mesh")
def _device_mesh(call: Call) -> Value:
    if call.get(1, "devices") is None:
        note_device_count(shape_fact(call.get(0, "mesh_shape"), call.frame.heap), call)
    return UNKNOWN


@model(SHARDING, "PartitionSpec")
def _partition_spec(call: Call) -> Value:
    heap = call.frame.heap
    names = [name for part in call.args for name in constants_in(part, heap) or () if isinstance(name, str)]
    return Opaque("spec", detail=(call.site, tuple(names)))


def check_specs(mesh: Value | None, specs: Value | None, call: Call, depth: int = 3) -> None:
    """Check the partition specs in a tree, as they are applied to a mesh."""
    if isinstance(specs, Opaque) and specs.tag == "spec":
        site, names = specs.detail
        repeated = [name for name in names if names.count(name) > 1]
        if repeated:
            call.frame.emit(DuplicateMeshAxis(site, repeated[0]), (call.site,))
        if isinstance(mesh, Opaque) and mesh.tag == "mesh":
            mesh_site, axes = mesh.detail
            for name in names:
                if name not in axes:
                    call.emit(UnknownMeshAxis(call.site, name, mesh_site, axes))
    elif specs is not None and depth:
        for child in children(specs, call.frame.heap):
            check_specs(mesh, child, call, depth - 1)


def constrain(specs: Value | None, call: Call) -> None:
    """Note the axes of a bare spec, which the mesh of an enclosing `with` must have."""
    check_specs(None, specs, call)
    if isinstance(specs, Opaque) and specs.tag == "spec":
        for name in specs.detail[1]:
            call.frame.note(Note(UnknownMeshAxis(call.site, name, call.site, ())))


def leave_mesh(mesh: Opaque, notes: list[Note], frame: Frame) -> None:
    """Go through the notes from a block in which `mesh` was current."""
    site, axes = mesh.detail
    for note in notes:
        if not isinstance(note.event, UnknownMeshAxis):
            frame.note(note)
        elif note.event.axis not in axes:
            frame.emit(note.event._replace(mesh=site, axes=axes), note.calls)


@model("jax", "set_mesh")
@model(SHARDING, "set_mesh use_mesh")
def _set_mesh(call: Call) -> Value:
    return call.get(0) or UNKNOWN


@model(SHARDING, "NamedSharding")
def _named_sharding(call: Call) -> Value:
    check_specs(call.get(0, "mesh"), Tuple((call.get(1, "spec") or NONE,)), call)
    return UNKNOWN
