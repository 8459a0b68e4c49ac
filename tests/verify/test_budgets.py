import json
import os
from dataclasses import replace

import jax.numpy as jnp
import pytest
from expectations import on, struct
from jax import lax

from jaxlint import UsageError
from jaxlint.verify import verify
from jaxlint.verify.budget import Budget

JAX = "0.10.2"


def compiled(is_regressed=False, layout=("data",)):
    def step(x):
        total = x.sum(axis=0)
        if is_regressed:
            total += jnp.tanh(x).reshape(1024, 4, 256).max(axis=0).min(axis=0).repeat(4)
        return lax.with_sharding_constraint(x - total, on(*layout))

    return verify(step, struct((1024, 1024), "data")).programs


@pytest.fixture(scope="module")
def programs():
    return compiled()


@pytest.fixture
def path(tmp_path, programs):
    Budget(tmp_path / "budget.json", must_exist=False).write(programs, JAX)
    return tmp_path / "budget.json"


def check(path, programs, version=JAX):
    return Budget(path, must_exist=True).check(programs, version)


def test_the_file_is_versioned_and_holds_no_lines(path, programs):
    document = json.loads(path.read_text())
    assert document["version"] == 1
    ((name, figures),) = document["platforms"]["cpu x 8"][f"jax {JAX}"].items()
    assert name.endswith("test_budgets.py::step")
    assert figures == {
        "communication": {"all-reduce over data": {"bytes": 4096, "executions": {"f32[1024]": 1}}},
        "compilations": 1,
        "memory_bytes": programs[0].memory.total,
        "shardings": {"result": "data,_", "x": "data,_"},
    }


def test_moved_code_keeps_its_budget(path, programs):
    (program,) = programs
    elsewhere = replace(program.place, line=999, path=path.with_name("moved.py"))
    collectives = tuple(replace(collective, place=elsewhere) for collective in program.collectives)
    assert check(path, [replace(program, place=elsewhere, collectives=collectives)]) == ([], [])


def test_growth_is_reported_with_its_sizes(path):
    finding = check(path, compiled(is_regressed=True))[0][0]
    assert finding.code == "JAX904"
    assert "takes 8 KiB per device and call, over its budget of 4 KiB" in finding.message
    assert finding.line == compiled.__code__.co_firstlineno + 4


def test_another_sharding_more_memory_and_more_compilations(path, programs):
    findings, _ = check(path, [replace(compiled(layout=())[0], compilations=2)])
    messages = " ".join(f"{finding.code} {finding.message}" for finding in findings)
    assert "JAX904 all-gather over data" in messages
    assert "JAX904 `step` needs" in messages
    assert "JAX904 `step` was compiled 2 times, over its budget of 1" in messages
    assert "has the sharding replicated, but data,_ is declared" in messages


@pytest.mark.parametrize(("growth", "codes"), [(0.04, []), (0.06, ["JAX904"])])
def test_memory_may_grow_by_a_twentieth(path, programs, growth, codes):
    (program,) = programs
    memory = program.memory
    grown = replace(memory, temporaries=memory.temporaries + int(memory.total * growth))
    findings, _ = check(path, [replace(program, memory=grown)])
    assert [finding.code for finding in findings] == codes


def test_a_collective_counts_once_for_each_pass_of_its_loop(path, programs):
    (program,) = programs
    looped = replace(program, collectives=(replace(program.collectives[0], executions=3),))
    (finding,), _ = check(path, [looped])
    assert "takes 12 KiB per device and call, over its budget of 4 KiB" in finding.message
    Budget(path, must_exist=False).write([looped], JAX)
    (figures,) = json.loads(path.read_text())["platforms"]["cpu x 8"][f"jax {JAX}"].values()
    assert figures["communication"]["all-reduce over data"] == {
        "bytes": 12288,
        "executions": {"f32[1024]": 3},
    }


def test_a_new_program_may_not_communicate(path, programs):
    findings, notes = check(path, [replace(programs[0], name="other")])
    assert [finding.code for finding in findings] == ["JAX904"]
    assert "not compiled" in notes[0]


def test_platforms_and_versions_are_kept_apart(path, programs):
    with pytest.raises(UsageError, match=r"no budget for tpu x 8 \(it has cpu x 8\)"):
        check(path, [replace(programs[0], backend="tpu")])
    assert "the budget is for jax 0.10.2" in check(path, programs, "0.12.1")[1][0]
    Budget(path, must_exist=False).write([replace(programs[0], collectives=())], "0.12.1")
    assert check(path, programs) == ([], [])
    assert check(path, programs, "0.12.1")[0]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent="\t").encode() + b"\n\n",
        lambda text: text.replace("4096", "4.096e3").encode(),
    ],
    ids=["notepad", "powershell", "reformatted", "exponent"],
)
def test_a_file_that_was_saved_again_gives_the_same_verdicts(path, programs, resave):
    path.write_bytes(resave(path.read_text()))
    assert check(path, programs) == ([], [])
    assert check(path, [replace(programs[0], collectives=programs[0].collectives * 2)])[0]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "has version 2, and this jaxlint reads version 1"),
        ('"version": 1', '"version": 0', "its version is 0"),
        ('"platforms"', '"findings"', "lacks 'platforms'"),
        ("4096", '"4 KiB"', "'bytes' must be a whole number"),
        ("4096", "NaN", "'bytes' must be a whole number"),
        ("{", "<<<<<<< HEAD", "not valid JSON"),
    ],
)
def test_a_file_that_is_no_budget_is_neither_read_nor_overwritten(path, old, new, cause):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UsageError, match=cause):
        Budget(path, must_exist=False)


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(path, programs, monkeypatch, error):
    def fail(_):
        raise error

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((UsageError, KeyboardInterrupt)):
        Budget(path, must_exist=False).write(programs, "0.12.1")
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, [path.name])
