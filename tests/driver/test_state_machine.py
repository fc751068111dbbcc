"""Random sequences of a user's actions on a journal, beside a plain list of what should be true."""

import contextlib
import csv
import math
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import eldr
from eldr.protocols import Proposal

BUDGET, BOUNDS = 14, [(0, 1)] * 3
METHOD = sys.modules["scripted.uniform"] = ModuleType("scripted.uniform")
METHOD.propose = lambda archive, pending, rng, settings: Proposal(rng.random(3))

pytestmark = pytest.mark.filterwarnings("ignore:rewrote")
indices = st.integers(0, 50)
outcomes = st.sampled_from(["feasible", "feasible", "infeasible", "failed"])


class JournalMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.directory = Path(tempfile.mkdtemp())
        self.journal = self.directory / "run.csv"
        self.rng = np.random.default_rng(1)
        self.pending, self.rows = [], []  # points, and [point, value, constraint]
        self.same = {"method": METHOD.__name__, "constraints": 1, "seed": 0}
        self.open()

    def teardown(self):
        self.optimizer.close()
        shutil.rmtree(self.directory)

    def open(self):
        self.optimizer = eldr.Optimizer(BOUNDS, BUDGET, journal=self.journal, **self.same)

    def draw_results(self, outcome):
        if outcome == "failed":
            return [math.nan, math.nan]
        return [self.rng.normal(), self.rng.uniform(1, 2) * (1 if outcome == "infeasible" else -1)]

    def tell(self, row):
        self.optimizer.tell(row[0], row[1], [row[2]])
        self.rows.append(row)

    @precondition(lambda self: len(self.rows) + len(self.pending) < BUDGET)
    @rule(count=st.integers(1, 4))
    def ask(self, count):
        points = self.optimizer.ask(count).tolist()
        assert len(points) == min(count, BUDGET - len(self.rows) - len(self.pending))
        self.pending += points

    @precondition(lambda self: self.pending)
    @rule(index=indices, outcome=outcomes, digits=st.sampled_from([3, 17]))
    def tell_pending(self, index, outcome, digits):
        point = self.pending.pop(index % len(self.pending))
        self.tell([[round(value, digits) for value in point], *self.draw_results(outcome)])

    @rule(outcome=outcomes)
    def tell_unasked(self, outcome):
        self.tell([self.rng.random(3).tolist(), *self.draw_results(outcome)])

    @precondition(lambda self: self.rows)
    @rule(index=indices, outcome=st.sampled_from(["feasible", "infeasible"]))
    def tell_replicate(self, index, outcome):
        self.tell([self.rows[index % len(self.rows)][0], *self.draw_results(outcome)])

    @precondition(lambda self: self.rows)
    @rule(index=indices)
    def tell_again(self, index):
        point, value, constraint = self.rows[index % len(self.rows)]
        self.optimizer.tell(point, value, [constraint])

    @precondition(lambda self: self.rows)
    @rule(index=indices, outcome=outcomes, moves=st.booleans())
    def correct(self, index, outcome, moves):
        index %= len(self.rows)
        point = self.rng.random(3).tolist() if moves else self.rows[index][0]
        self.rows[index] = point, value, constraint = [point, *self.draw_results(outcome)]
        self.optimizer.correct(point, value, [constraint], evaluation=index + 1)

    @precondition(lambda self: self.pending)
    @rule(index=indices)
    def cancel(self, index):
        self.optimizer.cancel(point := self.pending.pop(index % len(self.pending)))
        with pytest.raises(ValueError, match="not pending"):
            self.optimizer.cancel(point)

    @precondition(lambda self: self.pending)
    @rule()
    def tell_invalid_batch(self):
        with pytest.raises(ValueError, match="constraint"):
            self.optimizer.tell([self.pending[0], [0.5] * 3], [1.0, 2.0], [[0.0], [0.0, 0.0]])

    @rule()
    def reopen(self):
        self.open()

    @precondition(lambda self: self.pending)
    @rule(index=indices, outcome=outcomes)
    def die_while_telling(self, index, outcome):
        """Keep the files as they were when the first of them had been synced."""
        snapshot, fsync = self.directory / "snapshot", os.fsync

        def copy_files(descriptor):
            fsync(descriptor)
            if not snapshot.exists() and os.path.samestat(
                os.fstat(descriptor), self.journal.stat()
            ):
                snapshot.mkdir()
                for path in self.directory.glob("run.csv*"):
                    shutil.copy(path, snapshot)

        with mock.patch("os.fsync", copy_files):
            self.tell_pending(index, outcome, 17)
        self.optimizer.close()
        for path in snapshot.iterdir():
            path.replace(self.directory / path.name)
        snapshot.rmdir()
        self.open()

    @rule(count=st.integers(0, 2))
    def interrupt_minimize(self, count):
        remaining = list(range(count))

        def evaluate(x):
            if not remaining:
                raise KeyboardInterrupt
            remaining.pop()
            self.rows.append([x.tolist(), *self.draw_results("feasible")])
            return self.rows[-1][1], self.rows[-1][2:]

        with contextlib.suppress(KeyboardInterrupt):
            eldr.minimize(evaluate, BOUNDS, BUDGET, journal=self.journal, **self.same)
        self.open()

    @rule()
    def sort_in_a_spreadsheet(self):
        self.optimizer.close()
        header, *body = csv.reader(self.journal.read_text().splitlines())
        lines = [header, *sorted(body, key=lambda cells: cells[1])]
        self.journal.write_text("".join(";".join(cells) + "\r\n" for cells in lines))
        self.open()

    @invariant()
    def check_against_the_lists(self):
        assert self.optimizer.pending.tolist() == self.pending
        assert self.optimizer.done == (len(self.rows) >= BUDGET)
        groups = {}
        for point, value, constraint in self.rows:
            if not math.isnan(value):
                groups.setdefault(tuple(point), []).append((value, constraint))
        means = {
            point: list(map(statistics.fmean, zip(*g, strict=True))) for point, g in groups.items()
        }
        best = min(
            means, key=lambda point: (max(means[point][1], 0), means[point][0]), default=None
        )
        for result in (self.optimizer.result, eldr.load_result(self.journal)):
            np.testing.assert_equal(result.X.tolist(), [row[0] for row in self.rows])
            np.testing.assert_equal(result.y.tolist(), [row[1] for row in self.rows])
            assert result.nfev == len(self.rows)
            assert result.feasible == (best is not None and means[best][1] <= 0)
            if best is not None:
                assert (tuple(result.x), result.fun) == (best, pytest.approx(means[best][0]))


TestJournal = JournalMachine.TestCase
TestJournal.settings = settings(
    max_examples=25, stateful_step_count=30, derandomize=True, deadline=None
)
