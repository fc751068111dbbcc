"""The computation of LARK's state from the archive's rows in order.

Each row is processed once, with the rows before it alone, so a resumed search reaches the state
of an unbroken one.
"""

import numpy as np

from eldr.algorithms.lark.checkpoint import flatten_tree, restore_tree
from eldr.algorithms.lark.dataset import Dataset, compute_violations
from eldr.algorithms.lark.encoding import Encoding
from eldr.algorithms.lark.settings import Settings
from eldr.algorithms.lark.state import NO_ROW, LocalSearch, State
from eldr.numerics.arrays import Array
from eldr.numerics.feasibility import compute_violation
from eldr.protocols import Archive
from eldr.surrogates.latent.hyperparameters import Hyperparameters, create_local_prior
from eldr.surrogates.latent.learning import restart_learning, update_hyperparameters
from eldr.surrogates.latent.model import LatentModel

# A note is one of these kinds. STEP, BATCH (a step beside pending points), RESTART and PROBE add
# the row that they start from. GLOBAL may add a row at which the secondary search has ended.
_KINDS = "start", "step", "batch", "global", "restart", "probe", "replicate"
START, STEP, BATCH, GLOBAL, RESTART, PROBE, REPLICATE = _KINDS

_UPDATE_PERIOD = 0.15  # in rows for each variable; longer beyond 60 variables
_CONSTRAINTS_PER_UPDATE = 4
_CONSTRAINT_NOISE = 1e-8
_PROBE_TOLERANCE = 1e-6  # as a fraction of the values' spread
_KNOWN_TOLERANCE = 1e-10
_NAN_VIOLATION_WEIGHT = 0.7  # extra, because such a step teaches the objective's model nothing
_NOISE_CEILING = 3.0  # in standard deviations of the noise


def replay_rows(archive: Archive, settings: Settings) -> tuple[Dataset, State]:
    """Return all rows and the state after them, continuing from the cache or the checkpoint."""
    replay = archive.cache.pop("replay", None)  # so that an interrupted update is discarded
    replay = replay or _Replay(archive, settings)
    row_count = len(replay.state.isolation)
    data = replay.process_rows(archive)
    archive.cache["replay"] = replay
    if data.count > row_count:
        archive.checkpoint.update(flatten_tree(replay.state, "state"))
    return data, replay.state


def _measure_known_violation(archive: Archive, row: int) -> float:
    """Only a row that came from elsewhere can violate the known constraints."""
    known, x = archive.known_constraints, archive.X[row]
    if known is None or archive.notes[row]:
        return 0.0
    residuals = np.append(known.compute_inequalities(x), np.abs(known.compute_equalities(x)))
    return float(compute_violation(residuals - _KNOWN_TOLERANCE))


class _Replay:
    def __init__(self, archive: Archive, settings: Settings) -> None:
        self._settings, self._encoding = settings, Encoding(archive)
        noisy = bool(archive.noisy) and not archive.ranks_only
        self.state = State.create(self._encoding.dim, settings.first_step, noisy)
        self._add_constraints(archive)
        self.state = restore_tree(self.state, "state", archive.checkpoint)
        self._data: Dataset | None = None  # with its last fit, which a batch shares
        dim = archive.X.shape[1]
        self._period = max(1, round(_UPDATE_PERIOD * dim * max(1, dim / 60)))

    def process_rows(self, archive: Archive) -> Dataset:
        self._add_constraints(archive)
        points, state = self._encoding.encode(archive.X), self.state
        for row in range(len(state.isolation), len(archive.y)):
            kind, _, argument = archive.notes[row].partition(" ")
            centre = int(argument) if argument.isdecimal() and int(argument) < row else NO_ROW
            self._add_row(archive, points[: row + 1], kind, centre)
            self._data = Dataset(archive, self._encoding, points, state)
            self._record_noise_test(self._data, kind, centre)
            self._learn(self._data, kind)
        self._data = self._data or Dataset(archive, self._encoding, points, state)
        self._data.archive = archive
        return self._data

    def _add_constraints(self, archive: Archive) -> None:
        """The number of constraints is unknown until an evaluation has succeeded."""
        for _ in range(archive.constraints.shape[1] - len(self.state.constraint_parameters)):
            prior = create_local_prior(self._encoding.dim, _CONSTRAINT_NOISE)
            self.state.constraint_parameters.append(prior)

    def _add_row(self, archive: Archive, points: Array, kind: str, centre: int) -> None:
        """Process the last row of `points`."""
        state, row = self.state, len(points) - 1
        y = archive.y[: row + 1]
        state.known_violations = np.append(
            state.known_violations, _measure_known_violation(archive, row)
        )
        violations = compute_violations(archive, state)
        is_worse = (violations > violations[row]) | ((violations == violations[row]) & (y > y[row]))
        offsets, is_worse = points[row] - points[:row], is_worse[:row]
        distances = np.sqrt(np.vecdot(offsets, offsets))
        state.isolation = np.append(
            np.where(is_worse, np.minimum(state.isolation, distances), state.isolation),
            distances[~is_worse].min(initial=np.inf),
        )
        if archive.noisy is None and not archive.ranks_only and not distances.all():
            self._compare_replicates(y[:row][distances == 0], y[row])
        if centre != NO_ROW and violations[centre] < np.inf:
            if kind in (STEP, BATCH):
                self._record_main_step(
                    offsets[centre], y[row], violations[[centre, row]], bool(is_worse[centre]), kind
                )
            elif kind == RESTART:
                self._record_secondary_step(points, centre, is_worse)
            elif kind == GLOBAL:
                state.exhausted = np.append(state.exhausted, centre)
        if violations[row] < np.inf and is_worse.all():
            self._accept_best_row(row, kind, distances)

    def _compare_replicates(self, earlier: Array, value: float) -> None:
        # A difference in the last digits is the rounding of a deterministic sum in another order.
        differences, tolerance = np.abs(earlier / 2 - value / 2), 1e-13 * abs(value)
        self.state.noisy |= bool((differences > tolerance).any())

    def _record_noise_test(self, data: Dataset, kind: str, centre: int) -> None:
        state, row = self.state, data.count - 1
        state.noise_test_count += kind in (PROBE, REPLICATE)
        if kind == REPLICATE:
            state.suspect_row = NO_ROW
        elif kind == PROBE and centre != NO_ROW and np.isfinite(data.y[centre]):
            value = data.y[centre] / 2
            tolerance = _PROBE_TOLERANCE * data.compute_spread(centre) + 1e-12 * abs(value)
            if abs(data.y[row] / 2 - value) > tolerance:
                state.suspect_row = row

    def _record_main_step(
        self, step: Array, value: float, violations: Array, is_success: bool, kind: str
    ) -> None:
        """`violations` are those of the step's origin and of its result."""
        state, is_violated = self.state, bool(violations[1] > 0)
        if violations[0] == 0:
            state.record_violation(is_violated + _NAN_VIOLATION_WEIGHT * bool(np.isnan(value)))
            if state.noisy:  # a step that is lost in the noise was too short
                is_success = not is_violated and bool(value < state.noise_ceiling)
        state.main.record_step(step, is_success, state.noisy, kind == BATCH)

    def _record_secondary_step(self, points: Array, centre: int, is_worse: Array) -> None:
        state, row = self.state, len(points) - 1
        last = state.secondary.incumbent
        if last == NO_ROW or (
            last != centre and state.isolation[centre] > self._encoding.basin_distance
        ):
            state.secondary = LocalSearch.create(
                centre, self._encoding.dim, self._settings.first_step
            )
        state.secondary.record_step(points[row] - points[centre], bool(is_worse[centre]))
        if is_worse[centre]:  # or a long step would leave it the leader of a basin
            state.exhausted = np.append(state.exhausted, centre)
        if is_worse[state.secondary.incumbent]:
            state.secondary.move_to(row)

    def _accept_best_row(self, row: int, kind: str, distances: Array) -> None:
        state = self.state
        if state.secondary.incumbent == row:
            unused = LocalSearch.create(NO_ROW, self._encoding.dim, self._settings.first_step)
            state.main, state.secondary = state.secondary, unused
        elif kind not in (STEP, BATCH) and state.main.incumbent != NO_ROW:
            jump = min(float(distances[state.main.incumbent]), self._settings.first_step)
            state.main.radius = max(state.main.radius, jump)
        state.main.move_to(row)

    def _learn(self, data: Dataset, kind: str) -> None:
        state, main = self.state, self.state.main
        is_foreign = kind not in _KINDS
        state.foreign_count = state.foreign_count + 1 if is_foreign else 0
        if main.incumbent == NO_ROW or data.count < 3:
            return
        # A long table of earlier results is learnt from at geometrically spaced rows.
        is_due = data.count - state.last_update >= max(self._period, state.foreign_count // 6)
        if kind == RESTART and state.secondary.incumbent != NO_ROW:
            if state.secondary.step_count % self._period == 0:
                state.secondary.parameters = self._update(data.fit_objective(state.secondary))
        elif is_due:
            self._learn_objective(data)
            self._learn_constraints(data)
        if state.noisy and (is_due or not is_foreign):
            self._select_noisy_incumbent(data)
        if kind in (GLOBAL, RESTART) or (is_due and is_foreign):
            model = data.fit_model(main.incumbent, 0.0, state.global_parameters)
            state.global_parameters = self._update(model)

    def _select_noisy_incumbent(self, data: Dataset) -> None:
        main, model = self.state.main, data.fit_objective(self.state.main)
        if data.violations[main.incumbent] == 0 and not model.is_flat:
            index = data.select_best_mean(model)
            ceiling = model.means[index] + _NOISE_CEILING * model.noise_deviation
            main.incumbent = int(model.keys[index])
            self.state.noise_ceiling = float(model.scale.to_values(ceiling))

    def _learn_objective(self, data: Dataset) -> None:
        state, main, dim = self.state, self.state.main, self._encoding.dim
        state.last_update = data.count
        is_due = data.count >= max(
            2 * dim + 4, state.last_restart + dim * (1 if dim > 20 else 0.5) + 4
        )
        if is_due and self._settings.learn_weights:
            state.last_restart = data.count
            main.parameters = restart_learning(data.fit_objective(main))
        main.parameters = self._update(data.fit_objective(main))

    def _learn_constraints(self, data: Dataset) -> None:
        """Update the models of the constraints that have been violated, in rotation."""
        state, columns = self.state, np.flatnonzero((data.G > 0).any(axis=0))
        for _ in range(min(len(columns), _CONSTRAINTS_PER_UPDATE)):
            state.constraint_update_count += 1
            column = columns[state.constraint_update_count % len(columns)]
            parameters = state.constraint_parameters[column]
            model = data.fit_model(state.main.incumbent, state.main.radius, parameters, column)
            state.constraint_parameters[column] = self._update(model)

    def _update(self, model: LatentModel) -> Hyperparameters:
        settings = self._settings
        return update_hyperparameters(
            model,
            warp=settings.learn_warp,
            weights=settings.learn_weights,
            stretch=settings.learn_metric,
        )
