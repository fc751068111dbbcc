"""A least-squares quadratic without cross terms."""

import numpy as np

TITLE = "Separable quadratic"


class SeparableQuadratic:
    def fit(self, X, y):
        self.mean, self.scale = X.mean(axis=0), X.std(axis=0).max() or 1.0
        self.coefficients = np.linalg.lstsq(self.compute_features(X), y)[0]
        return self

    def predict(self, X):  # one score a row, lower being better
        return self.compute_features(X) @ self.coefficients

    def compute_features(self, X):
        Z = (X - self.mean) / self.scale
        return np.column_stack([np.ones(len(Z)), Z, Z**2])


def make(dim, rng):
    return SeparableQuadratic()
