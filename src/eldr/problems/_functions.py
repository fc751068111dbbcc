"""Basic test functions. Each reduces the last axis, and has its minimum 0."""

import numpy as np

from eldr.numerics.arrays import Array


def sphere(z: Array) -> Array:
    return (z * z).sum(axis=-1)


def ellipsoid(z: Array) -> Array:
    return (np.arange(1, z.shape[-1] + 1) * z * z).sum(axis=-1)


def rosenbrock(z: Array) -> Array:
    head, tail = z[..., :-1], z[..., 1:]
    return (100 * (tail - head * head) ** 2 + (head - 1) ** 2).sum(axis=-1)


def ackley(z: Array) -> Array:
    d = z.shape[-1]
    # In this form the optimum is exactly 0, and values near it keep their digits.
    funnel = -20 * np.expm1(-0.2 * np.sqrt(sphere(z) / d))
    ripples = -np.e * np.expm1(-2 * sphere(np.sin(np.pi * z)) / d)
    return funnel + ripples


def griewank(z: Array) -> Array:
    return 1 + sphere(z) / 4000 - np.cos(z / np.sqrt(np.arange(1, z.shape[-1] + 1))).prod(axis=-1)


def rastrigin(z: Array) -> Array:
    return (z * z + 20 * np.sin(np.pi * z) ** 2).sum(axis=-1)


_AMPLITUDES = 0.5 ** np.arange(21)
_FREQUENCIES = 3.0 ** np.arange(21)


def weierstrass(z: Array) -> Array:
    turns = (z[..., None] + 0.5) * _FREQUENCIES
    # The cosine of a huge angle is slow, so whole turns are dropped first.
    waves = np.cos(2 * np.pi * (turns - np.rint(turns)))
    return ((waves + 1) @ _AMPLITUDES).sum(axis=-1)
