"""`lax.scan`, `while_loop`, `fori_loop`, `map`, `cond` and `switch`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from jaxlint.analysis.detect.demands import origin_of, require_size, staged
from jaxlint.analysis.detect.jit_arguments import check_dynamic
from jaxlint.analysis.detect.keys import repetition
from jaxlint.analysis.detect.keys.ledger import separate_ledger
from jaxlint.analysis.detect.recompilation import is_fresh
from jaxlint.analysis.detect.transforming import Tracing
from jaxlint.analysis.libraries.registry import model
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.machine.events import JitRecreated
from jaxlint.analysis.machine.frame import Note
from jaxlint.analysis.machine.iteration import iterate, unpack
from jaxlint.analysis.machine.joins import anonymous, either
from jaxlint.analysis.machine.trees import as_array, map_leaves
from jaxlint.analysis.values.base import NONE, NUMBER, UNKNOWN, Data, Tuple, Value, constant
from jaxlint.analysis.values.cells import next_serial
from jaxlint.analysis.values.tracing import ABSTRACT, live, through_loop

LAX = "jax.lax"


def run_loop(call: Call, body: Value, args: Sequence[Value], carry_of: Callable[[Value], Value]) -> Value:
    """Trace a body that runs many times. `carry_of` picks, from its result, what the next pass gets."""
    frame = call.frame
    if call.trace is None and is_fresh(body, call):
        frame.note(Note(JitRecreated(call.site, call.name), birth=next_serial()))
    with Tracing(call, call.name, "loop", call.site, body) as tracing:
        for index, value in enumerate(args):
            check_dynamic(value, index, tracing, call)
        traced = [tracing.argument(value, index, rename=True) for index, value in enumerate(args)]
        notes = len(frame.notes)
        with separate_ledger(frame) as ledger:
            result = tracing.returns(call.invoke(body, *traced))
        if call.name.startswith(LAX):
            repetition.check_streams(list(frame.notes.values())[notes:], call)
        repetition.check_steps(ledger, carry_of(result), tracing, call)
    repetition.pass_uses_out(ledger, tracing, call)
    outside = staged(None, frame, call.node)

    def leave(leaf: Value) -> Value:
        # JAX hands back a carry that no pass changes, just as it came.
        if isinstance(leaf, Data) and leaf.cell in tracing.concrete:
            return Data("maybe", outside) if outside else UNKNOWN
        # Anything else has been through every pass, so it is not the object that one pass returned.
        return anonymous(as_array(leaf, outside))

    return map_leaves(result, leave, frame, outside)


@model(LAX, "scan")
def scan(call: Call) -> Value:
    body, start = call.get(0, "f"), call.get(1, "init")
    if body is None or start is None:
        return UNKNOWN
    length = call.get(3, "length")
    require_size(length, call)
    xs = call.get(2, "xs") or (NONE if call.is_complete else UNKNOWN)
    if constant(length, int) == 1:
        return UNKNOWN
    result = run_loop(call, body, (start, xs), lambda result: unpack(result, 2, call.frame)[0])
    return Tuple(unpack(result, 2, call.frame))


@model(LAX, "while_loop")
def while_loop(call: Call) -> Value:
    test, body, start = call.get(0, "cond_fun"), call.get(1, "body_fun"), call.get(2, "init_val")
    if test is None or body is None or start is None:
        return UNKNOWN
    with Tracing(call, call.name, "loop", call.site, test) as tracing, separate_ledger(call.frame):
        call.invoke(test, tracing.argument(start, 0))
    return _of_unknown_length(run_loop(call, body, (start,), lambda result: result), call)


@model(LAX, "fori_loop")
def fori_loop(call: Call) -> Value:
    body, start = call.get(2, "body_fun"), call.get(3, "init_val")
    if body is None or start is None:
        return UNKNOWN
    bounds = origin_of(Tuple((call.get(0, "lower") or NONE, call.get(1, "upper") or NONE)), call.frame.heap)
    result = run_loop(call, body, (NUMBER, start), lambda result: result)
    return _of_unknown_length(result, call) if bounds is not None and bounds.traits & ABSTRACT else result


def _of_unknown_length(result: Value, call: Call) -> Value:
    def mark(leaf: Value) -> Value:
        if not isinstance(leaf, Data) or leaf.origin is None:
            return leaf
        return Data(leaf.kind, through_loop(live(leaf.origin), call.site), leaf.cell, leaf.fact)

    return result if call.trace is None else map_leaves(result, mark, call.frame)


@model(LAX, "map")
def _map(call: Call) -> Value:
    body, xs = call.get(0, "f"), call.get(1, "xs")
    return UNKNOWN if body is None or xs is None else run_loop(call, body, (xs,), lambda result: NONE)


@model(LAX, "associative_scan")
def _associative_scan(call: Call) -> Value:
    elements = map_leaves(call.get(1, "elems") or UNKNOWN, anonymous, call.frame)
    return call.invoke(call.get(0, "fn") or UNKNOWN, elements, elements)


def _branches(call: Call, branches: Sequence[Value], operands: Sequence[Value]) -> Value:
    def run(branch: Value) -> Value:
        with Tracing(call, call.name, "stage", call.site, branch) as tracing:
            inner = call.passing([tracing.argument(value, index) for index, value in enumerate(operands)], {})
            inner.more = call.more and tracing.argument(call.more, len(operands))
            result = tracing.returns(inner.to(branch))
        return tracing.result(result)

    return either(call.frame, [partial(run, branch) for branch in branches]) or UNKNOWN


def _operands(call: Call, first: int) -> Sequence[Value]:
    return [call.keywords["operand"]] if "operand" in call.keywords else call.args[first:]


@model(LAX, "cond")
def cond(call: Call) -> Value:
    branches = [call.get(1, "true_fun"), call.get(2, "false_fun")]
    if len(call.args) == 5 and isinstance(branches[0], Data | Tuple):
        # The old form, in which each branch follows its own operand.
        return UNKNOWN
    return _branches(call, [branch or UNKNOWN for branch in branches], _operands(call, 3))


@model(LAX, "switch")
def switch(call: Call) -> Value:
    listed = iterate(call.get(1, "branches") or UNKNOWN, call.frame)
    return _branches(call, [*listed.items, *([listed.rest] if listed.rest else ())], _operands(call, 2))
