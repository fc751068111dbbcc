import numpy as np
import pytest
from scipy import stats

from eldr.surrogates import list_surrogate_names, load_surrogate

X, TEST_POINTS = np.random.default_rng(0).uniform(-3, 5, (2, 150, 4))
Y = ((X - 1) ** 2).sum(axis=1)
PLUGIN = """import numpy as np
class Model:
    def fit(self, X, y):
        {fit}
    def predict(self, X):
        {predict}
def make(dim, rng):
    return Model()
"""


def create_model(name):
    return load_surrogate(name).make(4, np.random.default_rng(0))


def write_plugin(directory, fit="return self", predict="return X[:, 0]"):
    (directory / "model.py").write_text(PLUGIN.format(fit=fit, predict=predict))
    return str(directory / "model.py")


@pytest.mark.parametrize("name", list_surrogate_names())
def test_a_built_in_ranks_new_points_and_declares_whether_it_uses_values(name):
    scores = create_model(name).fit(X, Y).predict(TEST_POINTS)
    assert stats.kendalltau(scores, ((TEST_POINTS - 1) ** 2).sum(axis=1)).statistic > 0.7
    transformed = create_model(name).fit(X, np.log(Y)).predict(TEST_POINTS)
    assert np.array_equal(scores, transformed) == load_surrogate(name).ranks_only


def test_a_plugin_cannot_modify_its_callers_arrays(tmp_path):
    name = write_plugin(tmp_path, "X -= 1; y -= 1; return self", "X *= 2; return X[:, :1]")
    points, values = X.copy(), Y.copy()
    assert np.array_equal(create_model(name).fit(points, values).predict(points), 2 * X[:, 0])
    assert np.array_equal(points, X)
    assert np.array_equal(values, Y)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"fit": "pass"}, "fit must return the model"),
        ({"predict": "return X"}, "one score for each of 150 points"),
        ({"predict": "return X[:, 0] * np.nan"}, "NaN"),
    ],
)
def test_an_invalid_return_value_is_named(tmp_path, methods, message):
    with pytest.raises(ValueError, match=message):
        create_model(write_plugin(tmp_path, **methods)).fit(X, Y).predict(X)


def test_an_unknown_name_or_a_file_without_make_is_refused(tmp_path):
    with pytest.raises(ValueError, match="choose from: eldr, ranksvm, rbf"):
        load_surrogate("rfb")
    (tmp_path / "empty.py").touch()
    with pytest.raises(ValueError, match=r"must define make\(dim, rng\)"):
        load_surrogate(str(tmp_path / "empty.py"))
