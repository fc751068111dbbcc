import re
from pathlib import Path

import numpy as np
import pytest

import eldr
from eldr import algorithms, conformance
from eldr.protocols import Archive

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)
PROBLEM = eldr.get_problem("shifted-ellipsoid", 4)


def write_blocks(directory, *markers):
    source = "".join(next(block for block in BLOCKS if marker in block) for marker in markers)
    (directory / "plugin.py").write_text(source)
    return str(directory / "plugin.py")


@pytest.mark.parametrize("name", ["one_plus_one.py", "perturb_best.py", "quadratic_surrogate.py"])
def test_the_page_shows_the_example_file(name):
    assert (ROOT / "examples" / name).read_text() in BLOCKS


def test_the_propose_example_runs_with_workers():
    method = str(ROOT / "examples/perturb_best.py")
    result = eldr.minimize(PROBLEM, PROBLEM.bounds, 100, method=method, seed=0, workers=2)
    assert result.nfev == 100
    assert result.fun < np.median(result.y[:10]) / 20


def test_the_recommend_example_ignores_an_outlier(tmp_path):
    module = algorithms.load_module(write_blocks(tmp_path, "def propose", "def recommend"))
    X = np.linspace(0, 1, 21)[:, None]
    y = np.abs(X[:, 0] - 0.75)
    y[[1, 2]] = -0.1, np.nan
    archive = Archive(X, y, X[:, :0], [""] * 21, 21, False, None, np.copy, [], [], noisy=True)
    assert module.recommend(archive, None)[:2] == (15, pytest.approx(0.06))


def test_the_operator_example_conforms_and_converges(tmp_path):
    method = write_blocks(tmp_path, "run_de_generation")
    for check in conformance.CHECKS:
        check(method, {"generations": 5})
    options = {"window": 40, "surrogate": str(ROOT / "examples/quadratic_surrogate.py")}
    result = eldr.minimize(PROBLEM, PROBLEM.bounds, 30, method=method, seed=0, options=options)
    assert result.fun < 1e-3 * result.y[:20].min()
    assert algorithms.load_algorithm(method, options).surrogate.title == "Separable quadratic"
