"""Python's side effects, which happen while tracing and never again: output, randomness and the clock."""

from __future__ import annotations

from jaxlint.analysis.detect.demands import origin_of
from jaxlint.analysis.detect.transforming import COUNTED, DRAWN, change_in_place
from jaxlint.analysis.libraries.registry import DEFAULTS, method, methods_of, model, returns
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import HostRandomDraw, TracerOutput, UnsynchronizedTiming
from jaxlint.analysis.machine.frame import Frame
from jaxlint.analysis.values import facts
from jaxlint.analysis.values.base import NONE, NUMBER, UNKNOWN, Data, Opaque, Value
from jaxlint.analysis.values.cells import PERMANENT, Cell
from jaxlint.analysis.values.sites import Node
from jaxlint.analysis.values.syntax import statements_in
from jaxlint.analysis.values.tracing import ABSTRACT, Origin, cause, live

_LEVELS = "debug info warning warn error critical"
# In statements, from one reading of the clock to the next.
_LONGEST_TIMED_BLOCK = 8
# The host's global generators. The slot holds a value with the origin of the trace that last seeded them.
_GENERATORS, _SEEDED = Cell(), ("seeded",)
_GENERATORS.serial = PERMANENT


def _shown_tracer(call: Call) -> tuple[Value, Origin] | None:
    for value in call.values:
        is_text = isinstance(value, Data) and value.fact == facts.TEXT
        origin = (
            live(value.origin) if isinstance(value, Data) and is_text else origin_of(value, call.frame.heap)
        )
        if origin is not None and origin.traits & ABSTRACT:
            return value, origin
    return None


def _output(call: Call, prints: bool) -> Value:
    trace = call.trace
    if trace is None:
        if any(not isinstance(value, Data) or value.kind != "host" for value in call.values):
            call.frame.running = False
    elif (shown := _shown_tracer(call)) is not None:
        value, origin = shown
        is_text = isinstance(value, Data) and value.fact == facts.TEXT
        # A print behind a flag is for debugging, and the flag may be set only in eager calls.
        is_optional = prints and call.frame.branching and call.frame.guards
        if not is_optional and (trace.staging is None or trace.staging.mode != "shape"):
            subject = "a value in the text" if is_text else call.describe(value)
            call.emit(TracerOutput(call.site, subject, cause(origin, ABSTRACT), prints))
    return NONE


@model("builtins", "print")
@model("pprint", "pprint")
@model("logging", _LEVELS)
@model("absl.logging", _LEVELS)
@model("loguru.logger", _LEVELS)
@model("tqdm.tqdm", "write")
def _print(call: Call) -> Value:
    return _output(call, prints=True)


@model("logging", "getLogger")
def _get_logger(call: Call) -> Value:
    return Opaque("logger")


method("logger", _LEVELS)(_print)


@model("pickle", "dump")
@model("json", "dump")
@model("wandb", "log")
@model("mlflow", "log_metric log_metrics")
@model("matplotlib.pyplot", "plot scatter imshow hist imsave")
def write_out(call: Call) -> Value:
    return _output(call, prints=False)


@model("builtins", "open")
def _open(call: Call) -> Value:
    return Opaque("entered", (Opaque("file"),))


method("file", "write")(_print)


def draw_on_host(call: Call) -> Value:
    trace = call.trace
    frozen_by = trace and (trace.staging or trace.mapping)
    if frozen_by is not None and frozen_by.mode != "shape" and not _is_seeded_here(call):
        call.emit(HostRandomDraw(call.site, frozen_by))
    return NUMBER if call.short_name in ("random", "uniform", "randint", "gauss", "randrange") else UNKNOWN


@model("random", "seed")
@model("numpy.random", "seed")
def _seed(call: Call) -> Value:
    if call.trace is not None and call.values:
        call.frame.heap.write(_GENERATORS, _SEEDED, Data("unknown", Origin(call.trace, call.site)))
    return NONE


def _is_seeded_here(call: Call) -> bool:
    """Traced code that seeds the generator itself is building a fixed table."""
    seeded: Data | None = call.frame.heap.read(_GENERATORS, _SEEDED)
    return seeded is not None and live(seeded.origin) is not None


@model("numpy.random", "default_rng RandomState")
@model("random", "Random")
def _generator(call: Call) -> Value:
    if not call.values and call.is_complete:
        draw_on_host(call)
    return Opaque("generator", cell=Cell())


def draw_from_generator(call: Call) -> Value:
    change_in_place(call, DRAWN)
    return UNKNOWN


DEFAULTS[methods_of("generator")] = draw_from_generator
DEFAULTS["random"] = draw_on_host
returns(UNKNOWN, "random", "getstate setstate")
model("os", "urandom")(draw_on_host)
model("secrets", "randbits randbelow")(draw_on_host)


@model("time", "time time_ns perf_counter perf_counter_ns monotonic monotonic_ns")
@model("timeit", "default_timer")
@model("datetime.datetime", "now utcnow")
def _clock(call: Call) -> Value:
    frame, staging = call.frame, call.staging
    running, frame.running = frame.running, False
    traced = staging is not None and staging.mode != "shape"
    return Data("host", fact=facts.Clock(call.site, running or None, traced, len(frame.guards)))


@model("timeit", "timeit repeat")
def _timeit(call: Call) -> Value:
    frame = call.frame
    frame.running = False
    call.invoke(call.get(0, "stmt") or UNKNOWN)
    if frame.running:
        call.emit(UnsynchronizedTiming(call.site, frame.running))
    return UNKNOWN


@model("tqdm", "tqdm")
def _progress_bar(call: Call) -> Value:
    return call.args[0] if call.args else Opaque("progress bar", cell=Cell())


@method("progress bar", "update")
def _advance_bar(call: Call) -> Value:
    change_in_place(call, COUNTED)
    return NONE


def check_interval(start: facts.Clock, end: facts.Clock, frame: Frame, node: Node) -> None:
    """Report the timing of a call that may not have finished.

    A reading that is taken now and then, or long after the start, measures progress and not that call.
    """
    first, last = start.site.node.lineno, end.site.node.lineno
    if (
        not end.running
        or start.guards != end.guards
        or start.site.source is not end.site.source
        or first >= last
    ):
        return
    between = [node for node in statements_in(end.site.source.tree.body) if first < node.lineno <= last]
    if len(between) <= _LONGEST_TIMED_BLOCK:
        frame.emit(UnsynchronizedTiming(frame.site(node), end.running))
