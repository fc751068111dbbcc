"""The classic particle swarm, whose personal bests change only on true evaluations."""

import numpy as np

from eldr.numerics.arrays import Array


class Swarm:
    """Particles at the (n, d) positions `X`, with true values `y` and velocities `V`."""

    def __init__(self, X: Array, y: Array, V: Array) -> None:
        self.X, self.V = X.copy(), V
        self.best_X, self.best_y = X.copy(), y.copy()

    def move(
        self,
        global_best: Array,
        inertia: float,
        acceleration: float,
        max_velocity: Array,
        rng: np.random.Generator,
    ) -> None:
        """Update the velocities and positions once. The positions may leave the bounds."""
        cognitive, social = rng.random((2, *self.X.shape))
        attraction = cognitive * (self.best_X - self.X) + social * (global_best - self.X)
        self.V = np.clip(inertia * self.V + acceleration * attraction, -max_velocity, max_velocity)
        self.X = self.X + self.V

    def update_personal_best(self, particle: int, x: Array, value: float) -> None:
        """Make `x` the personal best of `particle` if `value` is strictly lower."""
        if value < self.best_y[particle]:
            self.best_X[particle], self.best_y[particle] = x, value
