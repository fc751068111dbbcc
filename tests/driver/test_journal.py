import csv
import errno
import fcntl
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eldr
from eldr.protocols import Proposal

BOX = [(-1, 2)] * 3
DATA = Path(__file__).with_name("data")
CHILD_SCRIPT = """
import sys, time, numpy as np, eldr
calls = open("calls", "a", buffering=1)
f = lambda x: (calls.write("."), calls.flush(), time.sleep(0.01), float(np.sum((x - 0.3) ** 2)))[-1]
eldr.minimize(f, [(-1, 2)] * 3, 150, method=sys.argv[1], seed=0, journal="run.csv", progress=True)
"""


def get_size(path):
    return path.stat().st_size if path.exists() else 0


@pytest.mark.parametrize("method", ["lark", "eldr-saho"])
def test_kill_9_at_random_moments_costs_only_the_call_in_flight(
    method, recording_objective, journal, wait_until
):
    calls, moments = journal.with_name("calls"), random.Random(method)
    for count in (moments.randrange(1, 40), 63, moments.randrange(80, 120)):
        command = [sys.executable, "-c", CHILD_SCRIPT, method]
        with subprocess.Popen(command, cwd=journal.parent, stderr=subprocess.DEVNULL) as child:
            wait_until(lambda: get_size(calls) >= count or child.poll())  # noqa: B023
            time.sleep(moments.uniform(0, 0.02))
            child.kill()
    rest = recording_objective()
    resumed = eldr.minimize(rest, BOX, 150, method=method, seed=0, journal=journal)
    unbroken = eldr.minimize(recording_objective(), BOX, 150, method=method, seed=0)
    assert (resumed.X.tolist(), resumed.y.tolist()) == (unbroken.X.tolist(), unbroken.y.tolist())
    assert get_size(calls) >= 80 and 150 <= get_size(calls) + len(rest.calls) <= 153


def test_each_row_is_synced_before_the_next_call(
    random_walk_method, journal, read_rows, monkeypatch
):
    synced, fsync = [], os.fsync

    def record_fsync(descriptor):
        fsync(descriptor)
        if journal.exists() and os.path.samestat(os.fstat(descriptor), journal.stat()):
            synced.append(len(read_rows(journal)))

    monkeypatch.setattr(os, "fsync", record_fsync)
    result = eldr.minimize(
        lambda x: max(synced, default=0), BOX, 4, method=random_walk_method, journal=journal
    )
    assert result.y.tolist() == [0, 1, 2, 3]


def test_a_resumed_method_gets_the_same_inputs_bit_for_bit(create_plugin, tmp_path):
    inputs = []

    def propose(archive, pending, rng, settings):
        arrays = archive.X, archive.y, archive.constraints, rng.random(1)
        inputs.append(([array.tobytes() for array in arrays], list(archive.notes)))
        return Proposal(rng.random(3), f'={rng.random()}, "a;b"\n% ')

    f = lambda x: np.nan if x[1] == 2 else (x[0] / 3, [x[2] / 7])  # noqa: E731
    bounds = [(1e-7, 0.3), (1, 4), (-0.1, 1e5)]
    same = {"log": [0], "integers": [1], "method": create_plugin(propose=propose), "maximize": True}
    eldr.minimize(f, bounds, 12, seed=4, **same)
    unbroken, inputs[:] = inputs[:], []
    for budget in range(1, 13):
        seed = 4 if budget == 1 else None
        eldr.minimize(f, bounds, budget, seed=seed, journal=tmp_path / "run.csv", **same)
    assert inputs == unbroken


finite = st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-1e300, 1e300), finite, finite, st.text(), st.text())
def test_rows_read_back_exactly_and_hold_no_formula(tmp_path_factory, x, value, g, message, note):
    notes, path = [], tmp_path_factory.mktemp("rows") / "run.csv"

    def propose(archive, pending, rng, settings):
        notes[:] = archive.notes
        return Proposal(archive.start, note)

    def evaluate(point):
        if point[0] != x:
            raise RuntimeError(message)
        return value, [g]

    module = sys.modules["scripted.notes"] = ModuleType("scripted.notes")
    module.propose = propose
    same = {"method": module.__name__, "x0": [x], "constraints": ["g:1"], "name": "my name"}
    for budget in (1, 2):
        result = eldr.minimize(evaluate, {"a b/é": (-1e300, 1e300)}, budget, journal=path, **same)
    assert (result.X[0, 0], result.y[0], result.G[0, 0], notes) == (x, value, g, [note])
    for cells in list(csv.reader(path.read_text().splitlines()))[1:]:
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells[6:])


def test_failure_text_stays_text_in_a_spreadsheet(random_walk_method, journal, read_rows):
    error = type("=HYPERLINK(1)", (Exception,), {})("two\nlines;=1+1")
    with pytest.raises(RuntimeError):
        eldr.minimize(
            lambda x: (_ for _ in ()).throw(error),
            BOX,
            1,
            method=random_walk_method,
            journal=journal,
        )
    assert read_rows(journal)[0]["message"] == "'=HYPERLINK(1): two lines;'=1+1"


@pytest.mark.filterwarnings("ignore:dropped the torn", "ignore:rewrote")
def test_a_last_line_torn_at_any_byte_is_survived(
    random_walk_method, recording_objective, journal, read_rows
):
    unbroken_run = eldr.minimize(
        recording_objective(), BOX, 3, method=random_walk_method, seed=0, journal=journal
    )
    text = journal.read_bytes()
    last_line = text.rindex(b"\n", 0, -1) + 1
    for torn in [text[:cut] for cut in range(last_line, len(text))] + [text + b"\0" * 9]:
        journal.write_bytes(torn)
        f = recording_objective()
        assert (
            eldr.minimize(f, BOX, 3, method=random_walk_method, journal=journal).fun
            == unbroken_run.fun
        )
        assert len(f.calls) == (len(torn) < len(text) - 1)
        assert [float(row["value"]) for row in read_rows(journal)] == unbroken_run.y.tolist()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"bounds": [(-1, 2)] * 2}, "its variables are x0, x1, x2"),
        ({"bounds": [(-1, 2), (-1, 3), (-1, 2)]}, "bounds of x1"),
        ({"integers": [2]}, "bounds of x2"),
        ({"maximize": True}, "it was minimising"),
        ({"constraints": 1}, "no constraints"),
        ({"name": "tail"}, "its name is 'wing'"),
    ],
    ids=str,
)
def test_another_problems_journal_is_refused_untouched(
    change, reason, random_walk_method, recording_objective, journal
):
    same = {"bounds": BOX, "method": random_walk_method, "journal": journal, "name": "wing"}
    eldr.minimize(recording_objective(), budget=3, **same)
    journal.write_bytes(before := journal.read_bytes() + b"4,0.1")
    with pytest.raises(ValueError, match=reason):
        eldr.minimize(f := recording_objective(), budget=9, **(same | change))
    assert not f.calls and journal.read_bytes() == before
    assert list(journal.parent.iterdir()) == [journal]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x0,x1,x2,value\n0,0,0,1\n", "pass it as `initial`"),
        ((DATA / "v1.csv").read_text().replace("journal=1", "journal=3"), "format version 3"),
    ],
    ids=["plain table", "later version"],
)
def test_a_file_that_is_not_a_journal_of_ours_is_refused_untouched(text, reason, sphere, journal):
    journal.write_text(text)
    with pytest.raises(ValueError, match=reason):
        eldr.minimize(sphere, BOX, 3, method="random", journal=journal)
    assert journal.read_text() == text


def test_a_journal_that_another_process_holds_is_refused_until_it_dies(sphere, journal):
    script = (
        f"import eldr; o = eldr.Optimizer({BOX}, 5, journal={str(journal)!r}); print(); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", script], **pipes) as holder:
        holder.stdout.readline()
        before = journal.read_bytes()
        with pytest.raises(RuntimeError, match="another process"):
            eldr.minimize(sphere, BOX, 3, journal=journal)
        assert journal.read_bytes() == before and not sphere.calls
        holder.kill()
    assert eldr.minimize(sphere, BOX, 3, journal=journal).nfev == 3


def test_a_method_that_cannot_replay_stops_and_lark_goes_on(recording_objective, journal):
    old = eldr.minimize(recording_objective(), BOX, 20, method="saho", seed=0, journal=journal)
    nudged = str(np.nextafter(old.X[9, 0], 0))
    journal.write_text(before := journal.read_text().replace(str(old.X[9, 0]), nudged))
    f = recording_objective()
    with pytest.raises(RuntimeError, match=r"cannot resume.*evaluation 10.*'lark'"):
        eldr.minimize(f, BOX, 25, method="saho", journal=journal)
    assert not f.calls and journal.read_text() == before
    with pytest.warns(UserWarning, match="begun by saho"):
        new = eldr.minimize(f, BOX, 25, journal=journal)
    assert len(f.calls) == 5 and new.y[:20].tolist() == old.y.tolist()


def test_a_journal_sorted_rounded_and_extended_in_a_spreadsheet_resumes(
    random_walk_method, recording_objective, journal
):
    bounds = [(0, 2 / 3)] * 2
    old = eldr.minimize(
        recording_objective(), bounds, 6, method=random_walk_method, x0=[2 / 3, 0], journal=journal
    )
    header, *body = csv.reader(journal.read_text().splitlines())
    body = [
        [n, *(f"{float(cell):.6G}".replace(".", ",") for cell in rest[:3]), *rest[3:], "comment"]
        for n, *rest in reversed(body)
    ]
    lines = [["My runs"], [*header, "mine"], *body, [""] * 5, ["", "0,5", "0,25", "7"]]
    saved = "".join(";".join(line) + "\r\n" for line in lines).encode("utf-8-sig")
    journal.write_bytes(saved)
    with pytest.warns(UserWarning, match="kept in"):
        new = eldr.minimize(
            f := recording_objective(), bounds, 9, method=random_walk_method, journal=journal
        )
    np.testing.assert_allclose(new.y[:7], [*old.y, 7], rtol=1e-5)
    assert len(f.calls) == 2 and journal.with_name("run.csv.1.bak").read_bytes() == saved


@pytest.mark.filterwarnings("ignore:rewrote")
@pytest.mark.parametrize(
    "corrupt_journal", [Path.unlink, lambda path: path.write_text("stale copy")]
)
def test_a_journal_deleted_or_overwritten_during_the_run_is_restored(
    corrupt_journal, random_walk_method, sphere, journal, read_rows
):
    callback = lambda result: result.nfev == 3 and corrupt_journal(journal) and None  # noqa: E731
    result = eldr.minimize(
        sphere, BOX, 5, method=random_walk_method, journal=journal, callback=callback
    )
    assert [float(row["value"]) for row in read_rows(journal)] == result.y.tolist()


def test_an_objective_may_change_directory(random_walk_method, journal, read_rows, monkeypatch):
    monkeypatch.chdir(journal.parent)
    journal.with_name("elsewhere").mkdir()
    f = lambda x: os.chdir(journal.with_name("elsewhere")) or 1.0  # noqa: E731
    eldr.minimize(f, BOX, 3, method=random_walk_method, journal="run.csv")
    assert len(read_rows(journal)) == 3


def test_version_1_opens_with_its_pending_point(tmp_path):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    bounds = {"rate": (1e-6, 1), "fins": (1, 5)}
    kinds = {"log": "rate", "integers": "fins", "maximize": True}
    with eldr.Optimizer(bounds, 9, journal=tmp_path / "v1.csv", **kinds) as optimizer:
        result = optimizer.result
        assert optimizer.pending.tolist() == [[0.01, 4]]
    assert (result.x.tolist(), result.fun, result.nfev, result.seed) == ([0.001, 3], 2.5, 3, 7)
    assert [failure.message for failure in result.failures] == ["exit status 1: no mesh"]
    assert (tmp_path / "v1.csv").read_bytes() == (DATA / "v1.csv").read_bytes()


@pytest.mark.filterwarnings("ignore:rewrote")
@pytest.mark.parametrize("typed", ["2,0.3,1.5,ok,,,,", ",0.3,1.5", "2,0.3,1.5,,,,,told"])
def test_a_row_typed_without_a_final_newline_is_kept(typed, random_walk_method, journal):
    with eldr.Optimizer([(0, 1)], 5, method=random_walk_method, journal=journal) as optimizer:
        optimizer.tell([0.9], 5.0)
    journal.write_text(journal.read_text() + typed)
    optimizer = eldr.Optimizer([(0, 1)], 5, method=random_walk_method, journal=journal)
    assert optimizer.result.y.tolist() == [5, 1.5]


@pytest.mark.filterwarnings("ignore:dropped the torn", "ignore:rewrote")
def test_a_line_torn_inside_a_character_is_survived_and_other_encodings_are_refused(
    random_walk_method, sphere, journal
):
    eldr.minimize(sphere, BOX, 2, method=random_walk_method, journal=journal)
    complete = journal.read_bytes()
    journal.write_bytes(complete + "3,0,0,0,nan,failed,1,é".encode()[:-1])
    assert eldr.load_result(journal).nfev == 2
    journal.write_bytes(complete + "3,0,0,0,nan,failed,1,é,,run\n".encode("cp1252"))
    with pytest.raises(ValueError, match="line 4: the file is not UTF-8"):
        eldr.load_result(journal)


def test_a_header_longer_than_the_csv_modules_limit_reads_back(random_walk_method, journal):
    bounds = {f"ширина_наружной_стенки_номер_{index}": (0, 1) for index in range(1000)}
    with eldr.Optimizer(bounds, 5, method=random_walk_method, journal=journal) as optimizer:
        optimizer.tell([0.5] * 1000, 1.0)
    assert eldr.load_result(journal).names == list(bounds)


def test_an_evaluation_that_the_disk_refuses_is_in_the_errors_result(
    random_walk_method, sphere, journal, monkeypatch
):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def evaluate(x):
        if len(sphere.calls) == 2:
            monkeypatch.setattr(os, "fsync", fail)
        return sphere(x)

    with pytest.raises(OSError, match="No space") as raised:
        eldr.minimize(evaluate, BOX, 9, method=random_walk_method, journal=journal)
    assert raised.value.result.X.tolist() == np.array(sphere.calls).tolist()
    assert len(sphere.calls) == 3


def test_a_file_system_without_locks_is_named(sphere, journal, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", fail)
    with pytest.raises(RuntimeError, match="does not support locks"):
        eldr.minimize(sphere, BOX, 3, method="random", journal=journal)
    assert not sphere.calls


def test_version_1_keeps_the_ids_of_told_points_after_it_is_extended(tmp_path):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    bounds = {"rate": (1e-6, 1), "fins": (1, 5)}
    same = {"log": "rate", "integers": "fins", "maximize": True, "journal": tmp_path / "v1.csv"}
    with eldr.Optimizer(bounds, 9, **same) as optimizer:
        optimizer.tell([[0.1, 5], [0.01, 4]], [9.0, 3.0], [[0.5], [-1]])
    with eldr.Optimizer(bounds, 9, **same) as optimizer:
        np.testing.assert_equal(optimizer.result.y, [1, 2.5, np.nan, 9, 3])
        assert not len(optimizer.pending)
    assert (tmp_path / "v1.csv").read_bytes().startswith((DATA / "v1.csv").read_bytes())


def test_a_checkpoint_returns_only_while_its_rows_are_unchanged(create_plugin, journal):
    received = []

    def propose(archive, pending, rng, settings):
        received.append(archive.checkpoint.get("row count"))
        archive.checkpoint["row count"] = np.array(len(archive.y))
        return Proposal(rng.random(3))

    same = {"method": create_plugin(propose=propose), "journal": journal, "constraints": 0}
    for budget in (2, 3):
        eldr.minimize(lambda x: 7.5, BOX, budget, **same)
    journal.write_text(journal.read_text().replace(",7.5,", ",8.5,", 1))
    eldr.minimize(lambda x: 7.5, BOX, 4, **same)
    assert received == [None, 0, 1, None]
