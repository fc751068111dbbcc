"""Kernel ridge regression with a Matérn 3/2 kernel."""

import numpy as np
from scipy.spatial.distance import cdist

TITLE = "Matérn"


class MaternRegression:
    def fit(self, X, y):
        self.X, self.length_scale = X, cdist(X, X).mean()
        self.weights = np.linalg.solve(self.compute_kernel(X) + 1e-8 * np.eye(len(X)), y - y.max())
        return self

    def predict(self, X):  # one score a row, lower being better
        return self.compute_kernel(X) @ self.weights

    def compute_kernel(self, X):
        distances = cdist(X, self.X) / self.length_scale
        return (1 + distances) * np.exp(-distances)


def make(dim, rng):
    return MaternRegression()
