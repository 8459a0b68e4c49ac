"""What the verifier knows of a compiled program. Plain data: it holds nothing of JAX's alive."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jaxlint.runtime.places import Place
from jaxlint.sizes import byte_size

# For each dimension of an array, the mesh axes over which it is split.
Spec = tuple[tuple[str, ...], ...]
REPLICATED = "replicated"
ONE_DEVICE = "one device"


@dataclass(frozen=True, slots=True)
class Array:
    """An input or an output."""

    # As in `state['params']['w']` or `result[0]`.
    name: str
    dtype: str
    shape: tuple[int, ...]
    weak_type: bool
    bytes: int
    bytes_per_device: int
    # Into how many parts each dimension is cut.
    tiles: tuple[int, ...]
    # How many devices hold a part or a copy.
    devices: int
    # None if the sharding does not name mesh axes.
    spec: Spec | None
    donated: bool = False

    @property
    def type(self) -> str:
        return f"{self.dtype}[{','.join(map(str, self.shape))}]"

    @property
    def is_sharded(self) -> bool:
        return any(parts > 1 for parts in self.tiles)

    @property
    def sharding(self) -> str:
        """As `--arg` spells it, such as `data,_`, or "replicated" or "one device"."""
        if not self.is_sharded:
            return REPLICATED if self.devices > 1 else ONE_DEVICE
        return f"{'x'.join(map(str, self.tiles))} tiles" if self.spec is None else spec_text(self.spec)

    def has_sharding(self, declared: str) -> bool:
        """An array on one device is as whole as a replicated one."""
        return self.sharding == declared or (declared == REPLICATED and not self.is_sharded)

    def __str__(self) -> str:
        return f"`{self.name}` ({self.type}, {byte_size(self.bytes)})"


@dataclass(frozen=True, slots=True)
class Collective:
    op: str
    # The result's type on one device.
    shape: str
    bytes_per_device: int
    # For each call of the program; None inside a loop whose count depends on data.
    executions: int | None
    axes: tuple[str, ...]
    place: Place

    @property
    def total_bytes(self) -> int:
        """Bytes times executions; a loop of unknown length counts once."""
        return self.bytes_per_device * (1 if self.executions is None else self.executions)

    @property
    def kind(self) -> str:
        return f"{self.op} over {'+'.join(self.axes)}" if self.axes else self.op


@dataclass(frozen=True, slots=True)
class Memory:
    """The compiler's estimate, in bytes per device."""

    arguments: int
    outputs: int
    # Outputs that take over the buffers of donated arguments.
    aliased: int
    temporaries: int

    @property
    def total(self) -> int:
        return self.arguments + self.outputs - self.aliased + self.temporaries


@dataclass(frozen=True, slots=True)
class Program:
    name: str
    place: Place
    backend: str
    devices: int
    # Each axis's name and size; empty if the program uses no mesh.
    mesh: tuple[tuple[str, int], ...]
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    # The costliest first.
    collectives: tuple[Collective, ...]
    memory: Memory | None
    compilations: int = 1
    # Why it was compiled again, each reason once.
    recompiled_for: tuple[str, ...] = ()

    @property
    def communication(self) -> int:
        """Bytes per device that the collectives of one call produce."""
        return sum(collective.total_bytes for collective in self.collectives)


def spec_text(spec: Spec) -> str:
    return ",".join("+".join(axes) or "_" for axes in spec) if any(spec) else REPLICATED


def program_json(program: Program) -> dict[str, Any]:
    """An element of `programs` in the JSON format."""

    def array(value: Array) -> dict[str, Any]:
        fields = ("name", "dtype", "shape", "sharding", "bytes_per_device")
        return {field: getattr(value, field) for field in fields}

    def collective(value: Collective) -> dict[str, Any]:
        fields = ("op", "shape", "bytes_per_device", "executions", "axes")
        return {field: getattr(value, field) for field in fields} | place(value.place)

    def place(value: Place) -> dict[str, Any]:
        return {"path": value.path, "line": value.line}

    return {
        "name": program.name,
        **place(program.place),
        "compilations": program.compilations,
        "backend": program.backend,
        "devices": program.devices,
        "mesh": dict(program.mesh),
        "memory_bytes_per_device": program.memory and program.memory.total,
        "inputs": list(map(array, program.inputs)),
        "outputs": list(map(array, program.outputs)),
        "collectives": list(map(collective, program.collectives)),
    }
