"""What LARK has learnt from the archive's rows. Every leaf is a number or an array."""

from dataclasses import dataclass, field

import numpy as np

from eldr.numerics.arrays import Array
from eldr.surrogates.latent.hyperparameters import (
    Hyperparameters,
    create_local_prior,
    create_stationary_prior,
)

NO_ROW = -1

# log_exploration rises while more than this fraction of the steps succeed. Tiny steps that keep
# succeeding look right to the model, and this rule lengthens them.
_TARGET_SUCCESS_RATE, _NOISY_TARGET_SUCCESS_RATE = 0.35, 0.5
_EXPLORATION_RATE, _MIN_LOG_EXPLORATION, _MAX_LOG_EXPLORATION = 0.2, -0.2, 3.0
# margin does the same with the steps that are infeasible or fail.
_TARGET_VIOLATION_RATE, _MARGIN_RATE, _MIN_MARGIN, _MAX_MARGIN = 0.4, 0.5, 0.1, 4.0
# The radius is a multiple of a successful step's length, or decays. Steps that were proposed beside
# pending ones, or under noise, each say less about it.
_RADIUS_FACTORS, _SLOW_RADIUS_FACTORS = (1.5, 0.7), (2.0, 0.92)


@dataclass
class LocalSearch:
    incumbent: int
    radius: float  # a lower limit on the trust radius, in the learnt metric
    parameters: Hyperparameters
    log_exploration: float = 0.0
    idle_count: int = 0  # steps since the incumbent changed
    step_count: int = 0

    @classmethod
    def create(cls, row: int, dim: int, first_step: float) -> LocalSearch:
        return cls(row, first_step * dim**0.5, create_local_prior(dim))

    def record_step(
        self, step: Array, is_success: bool, noisy: bool = False, in_batch: bool = False
    ) -> None:
        target = _NOISY_TARGET_SUCCESS_RATE if noisy else _TARGET_SUCCESS_RATE
        log_exploration = self.log_exploration + _EXPLORATION_RATE * (is_success - target)
        self.log_exploration = min(max(log_exploration, _MIN_LOG_EXPLORATION), _MAX_LOG_EXPLORATION)
        length = float(np.linalg.norm(self.parameters.whiten @ step))
        growth, decay = _SLOW_RADIUS_FACTORS if noisy or in_batch else _RADIUS_FACTORS
        self.radius = max(decay * self.radius, growth * length * is_success)
        self.step_count += 1
        self.idle_count += 1

    def move_to(self, row: int) -> None:
        self.incumbent, self.idle_count = row, 0


@dataclass
class State:
    main: LocalSearch  # around the best row
    secondary: LocalSearch  # in another basin
    global_parameters: Hyperparameters
    constraint_parameters: list[Hyperparameters]
    noisy: bool
    noise_ceiling: float = np.inf  # values below it are within the noise of the incumbent's mean
    noise_test_count: int = 0
    suspect_row: int = NO_ROW  # a probe whose value differs, and which awaits its replicate
    margin: float = 0.5  # on the modelled constraints, in standard deviations
    isolation: Array = field(default_factory=lambda: np.empty(0))
    """Each row's distance to the nearest better one."""
    known_violations: Array = field(default_factory=lambda: np.empty(0))
    """Each row's violation of the known constraints."""
    exhausted: Array = field(default_factory=lambda: np.empty(0, int))
    """The rows that a secondary search has left, or at which it has ended."""
    foreign_count: int = 0  # of the last consecutive rows that LARK did not propose
    last_update: int = 0  # the row count at which the main search last learnt
    last_restart: int = 0  # and at which it last learnt from the prior
    constraint_update_count: int = 0

    @classmethod
    def create(cls, dim: int, first_step: float, noisy: bool) -> State:
        main, secondary = (LocalSearch.create(NO_ROW, dim, first_step) for _ in range(2))
        return cls(main, secondary, create_stationary_prior(dim), [], noisy)

    def record_violation(self, weight: float) -> None:
        margin = self.margin + _MARGIN_RATE * (weight - _TARGET_VIOLATION_RATE)
        self.margin = min(max(margin, _MIN_MARGIN), _MAX_MARGIN)
