"""The problems on which LARK's defaults were chosen, by class.

They are separate from the `field` study's. `create_task(class_name, name, seed)` returns one
instance on the unit cube, with a random start and, where the function allows, shifted bounds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

import eldr


@dataclass(frozen=True)
class Task:
    function: Callable  # returns a value, or a value and the constraint values
    low: np.ndarray
    high: np.ndarray
    budget: int = 0
    start: np.ndarray | None = None
    noise: float = 0.0  # the standard deviation
    levels: tuple = ()  # by variable: 0 if continuous, k if ordered, -k if categorical

    def evaluate(self, unit):
        """Return the noise-free value and the constraint values at a point of the unit cube."""
        x = self.low + unit * (self.high - self.low)
        if self.levels:
            counts = np.abs(self.levels)
            x = np.where(counts > 0, np.minimum(np.floor(unit * counts), counts - 1), x)
        result = self.function(x)
        value, constraints = result if isinstance(result, tuple) else (result, ())
        return float(value), np.array(constraints, dtype=float)


def create_box(function, low, high, dim=None, rng=None):
    """With `rng`, move each bound outwards by up to 15 % of the range."""
    low, high = (np.broadcast_to(b, dim or len(b)).astype(float) for b in (low, high))
    if rng is not None:
        margins = 0.15 * rng.random((2, len(low))) * (high - low)
        low, high = low - margins[0], high + margins[1]
    return Task(function, low, high)


def define_box(function, low, high, dim=None, shifted=True):
    return lambda rng: create_box(function, low, high, dim, rng if shifted else None)


def sample_rotation(rng, dim):
    return np.linalg.qr(rng.standard_normal((dim, dim)))[0]


def pad(x, first=0.0, last=0.0):
    return np.concatenate([[first], x, [last]])


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def dixon_price(x):
    return (x[0] - 1) ** 2 + np.arange(2, len(x) + 1) @ (2 * x[1:] ** 2 - x[:-1]) ** 2


def powell(x):
    a, b, c, d = x.reshape(-1, 4).T
    return np.sum((a + 10 * b) ** 2 + 5 * (c - d) ** 2 + (b - 2 * c) ** 4 + 10 * (a - d) ** 4)


def broyden(x):
    return np.sum(((3 - 2 * x) * x - pad(x)[:-2] - 2 * pad(x)[2:] + 1) ** 2)


def trigonometric(x):
    index = np.arange(1, len(x) + 1)
    return np.sum((len(x) - np.cos(x).sum() + index * (1 - np.cos(x)) - np.sin(x)) ** 2)


def zakharov(x):
    s = 0.5 * np.arange(1, len(x) + 1) @ x
    return x @ x + s**2 + s**4


def arrowhead(x):
    return np.sum((x[:-1] ** 2 + x[-1] ** 2) ** 2 - 4 * x[:-1] + 3)


def define_quadratic(dim, condition, rotated=True):
    def create(rng):
        A = np.geomspace(1, condition**0.5, dim)[:, None] * (
            sample_rotation(rng, dim) if rotated else np.eye(dim)[rng.permutation(dim)]
        )
        optimum = rng.uniform(-0.7, 0.7, dim)
        return create_box(lambda x: np.sum((A @ (x - optimum)) ** 2), -1, 1, dim)

    return create


def define_walls(dim):
    def create(rng):
        c = rng.uniform(0.2, 5, dim)
        return create_box(
            lambda x: np.sum(x + c / x**3) + 0.02 * np.sum(np.diff(x) ** 2), 0.3, 5, dim
        )

    return create


def create_softmax(rng):
    A, optimum = rng.standard_normal((36, 12)), rng.uniform(-0.6, 0.6, 12)
    return create_box(lambda x: logsumexp(2 * (A - A.mean(0)) @ (x - optimum)), -1, 1, 12)


def create_logistic(rng):
    A = rng.standard_normal((150, 16)) @ (np.eye(16) + 0.3 * rng.standard_normal((16, 16)))
    A *= np.sign(A @ rng.normal(0, 0.5, 16) + rng.logistic(size=150))[:, None]
    return create_box(lambda x: np.logaddexp(0, -A @ x).mean(), -2, 2, 16, rng)


def create_peak_fit(rng):
    t = np.linspace(0, 1, 60)[:, None]

    def compute_signal(x):
        height, position, width = x.reshape(3, 3)
        z = (t - (np.arange(3) + position) / 3) / (0.05 + 0.15 * width)
        return np.exp(-(z**2)) @ (0.3 + height)

    data = compute_signal(rng.uniform(0.15, 0.85, 9))
    return create_box(lambda x: np.sum((compute_signal(x) - data) ** 2), 0, 1, 9)


def create_minimax(rng):
    t = np.linspace(-1, 1, 41)
    basis, data = np.polynomial.chebyshev.chebvander(t, 7), np.exp(t) * np.sin(3 * t + rng.random())
    return create_box(lambda x: np.abs(basis @ x - data).max(), -2, 2, 8, rng)


def brachistochrone(x):
    depth = pad(x, 0, 0.6)
    return np.sum(np.hypot(1 / len(x), np.diff(depth)) / (depth[1:] ** 0.5 + depth[:-1] ** 0.5))


def catenoid(x):
    radius = pad(x, 1, 1.4)
    return np.sum((radius[1:] + radius[:-1]) * np.hypot(1 / len(x), np.diff(radius)))


def membrane(x):
    u = np.pad(x.reshape(4, -1), 1)
    squares = np.diff(u, axis=0)[:, :-1] ** 2 + np.diff(u, axis=1)[:-1] ** 2
    return np.sqrt(1 + squares).sum() - 0.25 * x.sum()


def smoothing_spline(x):
    data = np.sin(np.linspace(0, 7, len(x)))
    return 8 * np.sum(np.diff(x, 2) ** 2) + np.sum(np.log(np.cosh(2 * (x - data))))


def pendulum(x):
    angle, speed, cost = 1.0, 0.0, 0.1 * x @ x
    for torque in x:
        speed += 0.25 * (torque - math.sin(angle))
        angle += 0.25 * speed
        cost += angle**2 + 0.3 * speed**2
    return cost


def create_spring_network(rng):
    order, optimum = rng.permutation(18), rng.uniform(-0.6, 0.6, 18)
    stiffness = 10 ** rng.uniform(0, 1.5, 17)

    def compute_energy(x):
        u = (x - optimum)[order]
        return stiffness @ (np.cosh(np.diff(u)) - 1) + 0.3 * u @ u

    return create_box(compute_energy, -1, 1, 18)


def branin(x):
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10 + 0.5 * x[0]


def camel(x):
    a, b = x
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2 + 0.2 * a


def goldstein_price(x):
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    return first * (
        30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2)
    )


def levy(x):
    w = 1 + (x - 1) / 4
    middle = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
    return (
        np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    )


def ackley(x):
    return -20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(np.mean(np.cos(2 * np.pi * x)))


def rastrigin(x):
    return np.sum(x**2 - 10 * np.cos(2 * np.pi * x))


def styblinski_tang(x):
    return np.sum(x**4 - 16 * x**2 + 5 * x)


def michalewicz(x):
    return -np.sum(np.sin(x) * np.sin(np.arange(1, len(x) + 1) * x**2 / np.pi) ** 10)


def define_wells(dim, count, heavy_tails=False):
    """Gaussian wells as in Hartmann's functions, or heavy-tailed ones as in Shekel's."""

    def create(rng):
        centres, depths = rng.uniform(0.1, 0.9, (count, dim)), rng.uniform(1, 3.2, count)
        rates = 10 ** rng.uniform(0.9, 2.1, (count, dim)) * 1.5 / dim

        def compute_depth(x):
            squares = (rates * (x - centres) ** 2).sum(axis=1)
            return -depths @ (1 / (1 + 5 * squares) if heavy_tails else np.exp(-squares))

        return create_box(compute_depth, 0, 1, dim)

    return create


def define_random_field(dim, length_scale):
    def create(rng):
        W = rng.standard_normal((60, dim)) / length_scale * np.exp(rng.normal(0, 0.4, dim))
        phases = rng.uniform(0, 2 * np.pi, 60)
        return create_box(
            lambda x: np.cos(W @ x + phases).sum() / 5.5 + np.sum((x - 0.5) ** 2), 0, 1, dim
        )

    return create


def define_noisy(create, fraction):
    """Add noise of `fraction` times the median less the minimum of 200 random values."""

    def create_noisy(rng):
        task = create(rng)
        values = [task.evaluate(unit)[0] for unit in rng.random((200, len(task.low)))]
        return replace(task, noise=fraction * (np.median(values) - min(values)))

    return create_noisy


def g04(x):
    a, b, c, d, e = x
    u = 85.334407 + 0.0056858 * b * e + 0.0006262 * a * d - 0.0022053 * c * e
    v = 80.51249 + 0.0071317 * b * e + 0.0029955 * a * b + 0.0021813 * c**2
    w = 9.300961 + 0.0047026 * c * e + 0.0012547 * a * c + 0.0019085 * c * d
    value = 5.3578547 * c**2 + 0.8356891 * a * e + 37.293239 * a
    return value, [u - 92, -u, v - 110, 90 - v, w - 25, 20 - w]


def g07(x):
    a, b, c, d, e, f, g, h, i, j = x
    value = a * a + b * b + a * b - 14 * a - 16 * b + 5 * g * g
    value += [1, 4, 1, 2, 7, 2, 1] @ (x[[2, 3, 4, 5, 7, 8, 9]] - [10, 5, 3, 1, 11, 10, 7]) ** 2
    return value, [
        4 * a + 5 * b - 3 * g + 9 * h - 105,
        10 * a - 8 * b - 17 * g + 2 * h,
        -8 * a + 2 * b + 5 * i - 2 * j - 12,
        3 * (a - 2) ** 2 + 4 * (b - 3) ** 2 + 2 * c * c - 7 * d - 120,
        5 * a * a + 8 * b + (c - 6) ** 2 - 2 * d - 40,
        a * a + 2 * (b - 2) ** 2 - 2 * a * b + 14 * e - 6 * f,
        0.5 * (a - 8) ** 2 + 2 * (b - 4) ** 2 + 3 * e * e - f - 30,
        -3 * a + 6 * b + 12 * (i - 8) ** 2 - 7 * j,
    ]


def g09(x):
    a, b, c, d, e, f, g = x
    value = (a - 10) ** 2 + 5 * (b - 12) ** 2 + c**4 + 3 * (d - 11) ** 2 + 10 * e**6
    return value + 7 * f * f + g**4 - 4 * f * g - 10 * f - 8 * g, [
        2 * a * a + 3 * b**4 + c + 4 * d * d + 5 * e - 127,
        7 * a + 3 * b + 10 * c * c + d - e - 282,
        23 * a + b * b + 6 * f * f - 8 * g - 196,
        4 * a * a + b * b - 3 * a * b + 2 * c * c + 5 * f - 11 * g,
    ]


def heat_exchanger(x):
    a, b, c, d, e, f, g, h = x
    return a + b + c, [
        0.0025 * (d + f) - 1,
        0.0025 * (e + g - d) - 1,
        0.01 * (h - e) - 1,
        (833.33252 * d + 100 * a - a * f - 83333.333) / 1e6,
        (1250 * (e - d) + b * d - b * g) / 1e6,
        (1250000 + c * e - c * h - 2500 * e) / 1e6,
    ]


def coil_spring(x):
    d, D, n = x
    shear = (4 * D * D - d * D) / (12566 * (D * d**3 - d**4)) + 1 / (5108 * d * d)
    limits = [
        1 - D**3 * n / (71785 * d**4),
        shear - 1,
        1 - 140.45 * d / (D * D * n),
        (d + D) / 1.5 - 1,
    ]
    return (n + 2) * D * d * d, limits


def pressure_vessel(x):
    shell, head, r, length = x
    value = 0.6224 * shell * r * length + 1.7781 * head * r * r
    volume = np.pi * r * r * (length + 4 / 3 * r)
    limits = [0.0193 * r - shell, 0.00954 * r - head, 1 - volume / 1296000]
    return value + shell**2 * (3.1661 * length + 19.84 * r), limits


def stepped_beam(x):
    width, height = x.reshape(2, -1)
    arm = np.arange(len(width), 0, -1) / len(width)
    deflection = np.mean(arm**2 / (width * height**3))
    return width @ height, [
        *(arm / (width * height**2) - 1),
        deflection / 0.3 - 1,
        *(height / width / 4 - 1),
    ]


def create_ball_intersection(rng):
    centres, direction = rng.normal(0, 0.3, (5, 15)), rng.standard_normal(15)
    inside, weights = rng.uniform(-0.4, 0.4, 15), rng.uniform(0.3, 2, (5, 15))
    radii = (weights * (inside - centres) ** 2).sum(axis=1) + 0.5
    return create_box(
        lambda x: (
            direction @ x + np.sin(x).prod(),
            (weights * (x - centres) ** 2).sum(axis=1) - radii,
        ),
        -1,
        1,
        15,
    )


def sphere_equality(x):
    residual = x @ x - 1
    return np.sum((x - np.linspace(-0.5, 1, 6)) ** 2) + x[0] * x[1], [
        residual - 1e-3,
        -residual - 1e-3,
    ]


def wavy_region(x):
    wave = 1.5 - x[0] - 2 * x[1] - 0.5 * np.sin(2 * np.pi * (x[0] ** 2 - 2 * x[1]))
    return x.sum(), [wave, x @ x - 1.5]


def define_mixed(continuous_count, levels, interaction):
    """Each category adds a cost and moves the other variables' optimum by about `interaction`."""

    def create(rng):
        all_levels = np.array([0] * continuous_count + levels)
        categories = np.flatnonzero(all_levels < 0)
        ordered = np.flatnonzero(all_levels >= 0)
        size = len(ordered)
        costs = [rng.exponential(0.3, -all_levels[j]) for j in categories]
        shifts = [rng.normal(0, interaction, (-all_levels[j], size)) for j in categories]
        optimum = rng.uniform(0.15, 0.85, size)
        A = np.geomspace(1, 4, size)[:, None] * sample_rotation(rng, size)

        def compute_cost(x):
            chosen = x[categories].astype(int)
            u = x[ordered] / np.maximum(all_levels[ordered] - 1, 1) - optimum
            u = u - sum(shift[k] for shift, k in zip(shifts, chosen, strict=True))
            cost = sum(cost[k] for cost, k in zip(costs, chosen, strict=True))
            return (1 + cost) * (0.5 + np.sqrt(1 + (A @ u) ** 2).sum() - size)

        return replace(create_box(compute_cost, 0, 1, len(all_levels)), levels=tuple(all_levels))

    return create


def create_gauged_vessel(rng):
    task = create_box(
        lambda x: pressure_vessel([*(0.0625 * (x[:2] + 1)), *x[2:]]),
        [0, 0, 10, 10],
        [1, 1, 100, 200],
    )
    return replace(task, levels=(40, 40, 0, 0))


def create_function_choice(rng):
    def compute_cost(x):
        parts = rosenbrock(2 * x[:2]) / 300, camel(2 * x[:2]) / 10, branin(7 * x[:2] + [2, 7]) / 50
        return parts[int(x[2])] + parts[int(x[3]) % 3] * (1 + x[3] // 3)

    return replace(create_box(compute_cost, -1, 1, 4, rng), levels=(0, 0, -3, -5))


def define_bbob(number, dim):
    def create(rng):
        problem = eldr.get_problem(f"bbob-f{number}", dim, int(rng.integers(101, 200)))
        return create_box(problem, *np.transpose(problem.bounds))

    return create


CLASSES = {
    "smooth": {
        "rosenbrock": define_box(rosenbrock, -2, 2, 10),
        "dixon-price": define_box(dixon_price, -2, 3, 12),
        "powell": define_box(powell, -3, 4, 12),
        "trigonometric": define_box(trigonometric, -0.3, 0.6, 10),
        "zakharov": define_box(zakharov, -2, 3, 8),
        "arrowhead": define_box(arrowhead, -1, 2, 20),
        "rotated quadratic": define_quadratic(12, 1e4),
        "separable quadratic": define_quadratic(25, 1e3, rotated=False),
        "walls": define_walls(14),
        "softmax": create_softmax,
        "logistic": create_logistic,
        "peak fit": create_peak_fit,
        "minimax": create_minimax,
    },
    "sparse": {
        "broyden": define_box(broyden, -1.2, 0.2, 20),
        "brachistochrone": define_box(brachistochrone, 0.01, 1, 14, shifted=False),
        "catenoid": define_box(catenoid, 0.6, 1.6, 12),
        "membrane": define_box(membrane, -0.5, 1.5, 20),
        "spline": define_box(smoothing_spline, -1.5, 1.5, 16),
        "pendulum": define_box(pendulum, -2, 2, 12),
        "springs": create_spring_network,
    },
    "basins": {
        "field 1": define_random_field(1, 0.06),
        "field 2": define_random_field(2, 0.15),
        "field 4": define_random_field(4, 0.35),
        "branin": define_box(branin, [-5, 0], [10, 15]),
        "camel": define_box(camel, [-3, -2], [3, 2]),
        "goldstein-price": define_box(goldstein_price, -2, 2, 2),
        "wells 3": define_wells(3, 4),
        "wells 6": define_wells(6, 4),
        "narrow wells": define_wells(4, 7, heavy_tails=True),
        "levy": define_box(levy, -10, 10, 4),
        "ackley": define_box(ackley, -12, 20, 3),
        "rastrigin": define_box(rastrigin, -3, 4, 2),
        "styblinski-tang": define_box(styblinski_tang, -4.5, 4.5, 4),
        "michalewicz": define_box(michalewicz, 0, np.pi, 3, shifted=False),
    },
    "noisy": {
        "branin": define_noisy(define_box(branin, [-5, 0], [10, 15]), 0.03),
        "field 2": define_noisy(define_random_field(2, 0.3), 0.1),
        "wells 3": define_noisy(define_wells(3, 4), 0.05),
        "wells 6": define_noisy(define_wells(6, 4), 0.03),
        "rosenbrock": define_noisy(define_box(rosenbrock, -2, 2, 4), 0.003),
        "quadratic 5": define_noisy(define_quadratic(5, 30), 0.2),
        "sphere 10": define_noisy(define_quadratic(10, 1), 0.05),
        "peak fit": define_noisy(create_peak_fit, 0.02),
        "softmax": define_noisy(create_softmax, 0.05),
        "quadratic 20": define_noisy(define_quadratic(20, 30), 0.02),
    },
    "constrained": {
        "g04": define_box(g04, [78, 33, 27, 27, 27], [102, 45, 45, 45, 45], shifted=False),
        "g07": define_box(g07, -10, 10, 10),
        "g09": define_box(g09, -6, 6, 7),
        "heat exchanger": define_box(
            heat_exchanger, [100, 1e3, 1e3, *[10] * 5], [*[1e4] * 3, *[1e3] * 5], shifted=False
        ),
        "coil spring": define_box(coil_spring, [0.05, 0.25, 2], [0.2, 1.3, 15], shifted=False),
        "vessel": define_box(pressure_vessel, [0.1, 0.1, 10, 10], [3, 3, 100, 200], shifted=False),
        "stepped beam": define_box(stepped_beam, 0.1, 2.5, 10, shifted=False),
        "balls": create_ball_intersection,
        "equality": define_box(sphere_equality, -1, 1, 6),
        "wavy region": define_box(wavy_region, 0, 1, 2, shifted=False),
    },
    "mixed": {
        "one category": define_mixed(3, [-6], 0.15),
        "three categories": define_mixed(4, [-3, -4, -5], 0.07),
        "all kinds": define_mixed(3, [8, 20, 5, -4, -3], 0.1),
        "integers": define_mixed(0, [12] * 6, 0),
        "mostly categories": define_mixed(1, [-4] * 6, 0.05),
        "gauged vessel": create_gauged_vessel,
        "function choice": create_function_choice,
    },
    "rugged": {
        **{f"f{k}": define_bbob(k, 10) for k in (2, 7, 8, 10, 11, 13, 14, 16, 17, 20, 22)},
        "rastrigin": define_box(rastrigin, -4, 6, 10),
        "ackley": define_box(ackley, -20, 40, 15),
    },
    "large": {
        "rosenbrock": define_box(rosenbrock, -2, 2, 100),
        "separable quadratic": define_quadratic(100, 100, rotated=False),
        "broyden": define_box(broyden, -1.2, 0.2, 100),
    },
}
# The budget is a + b d.
BUDGETS = {
    "smooth": (0, 20),
    "sparse": (0, 15),
    "basins": (20, 15),
    "noisy": (40, 10),
    "constrained": (30, 10),
    "mixed": (30, 10),
    "rugged": (0, 15),
    "large": (0, 10),
}


def create_task(class_name, name, seed):
    rng = np.random.default_rng([seed, *name.encode()])
    task = CLASSES[class_name][name](rng)
    dim, (constant, slope) = len(task.low), BUDGETS[class_name]
    return replace(task, budget=constant + slope * dim, start=rng.uniform(0.2, 0.8, dim))
