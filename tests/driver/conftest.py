import csv
import itertools
import sys
import time
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from eldr.protocols import Proposal

_numbers = itertools.count()


@pytest.fixture
def create_plugin(monkeypatch):
    """Create a method from `run=` or `propose=`, and return its name."""

    def create(**functions):
        module = ModuleType(f"scripted.method{next(_numbers)}")
        vars(module).update(functions)
        monkeypatch.setitem(sys.modules, module.__name__, module)
        return module.__name__

    return create


@pytest.fixture
def random_walk_method(create_plugin):
    """A cheap `propose` method whose every step depends on the archive and the generator."""

    def propose(archive, pending, rng, settings):
        known = np.isfinite(archive.y).any()
        best = archive.X[np.nanargmin(archive.y)] if known else 0.5
        return Proposal(best + 0.1 * rng.standard_normal(archive.X.shape[1]), "step")

    return create_plugin(propose=propose)


class RecordingObjective:
    """An objective, by default a shifted sphere, that keeps the points it was called with."""

    def __init__(self, function=lambda x: float(np.sum((x - 0.3) ** 2))):
        self.function, self.calls = function, []

    def __call__(self, x):
        self.calls.append(x.copy())
        return self.function(x)


@pytest.fixture
def recording_objective():
    return RecordingObjective


@pytest.fixture
def sphere():
    return RecordingObjective()


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "run.csv"


@pytest.fixture
def read_rows():
    """Reads a journal with nothing but the standard library."""
    return lambda path: list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
