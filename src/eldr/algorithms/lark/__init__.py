"""LARK, latent-rank search: expected improvement on a local and a global Gaussian process."""

import numpy as np

from eldr.algorithms.lark import schedule
from eldr.algorithms.lark.dataset import Dataset
from eldr.algorithms.lark.global_search import propose_global_step, select_distant_point
from eldr.algorithms.lark.local_search import propose_local_step
from eldr.algorithms.lark.noise import is_exploitation_due, propose_noise_test, recommend
from eldr.algorithms.lark.replay import BATCH, GLOBAL, RESTART, START, STEP, replay_rows
from eldr.algorithms.lark.settings import Settings
from eldr.algorithms.lark.state import NO_ROW, LocalSearch, State
from eldr.numerics.arrays import Array
from eldr.protocols import Archive, Feature, Proposal

__all__ = ["SUPPORTS", "TITLE", "Settings", "propose", "recommend"]

TITLE = "LARK"
SUPPORTS = frozenset(Feature)

_INITIAL_POINTS_PER_VARIABLE = 0.4
_STALLED_VIOLATION_CHANGE = 0.01  # as a fraction of the least violation before the step


def propose(
    archive: Archive, pending: Array, rng: np.random.Generator, settings: Settings
) -> Proposal:
    """Return the next point to evaluate.

    Parameters
    ----------
    archive : Archive
        The finished trials. The proposal depends on nothing else that is kept between calls.
    pending : (p, d) array
        The points that are being evaluated.
    rng : numpy.random.Generator
    settings : Settings
    """
    data, state = replay_rows(archive, settings)
    usable_count = np.isfinite(data.violations).sum()
    initial_count = 2 + int(_INITIAL_POINTS_PER_VARIABLE * archive.X.shape[1])
    if usable_count < 2 or usable_count + len(pending) < initial_count:
        return Proposal(_sample_initial_point(data, pending, rng, settings), START)
    if test := propose_noise_test(data, state, pending):
        return test
    x, note = _select_step(data, state, pending, rng, settings)
    return Proposal(x, note, state.noisy and bool((x == archive.X).all(axis=1).any()))


def _sample_initial_point(
    data: Dataset, pending: Array, rng: np.random.Generator, settings: Settings
) -> Array:
    """Return a starting point until one does not fail, and then points around it."""
    archive, dim = data.archive, data.archive.X.shape[1]
    if started := [*archive.X[np.isfinite(data.violations)][:1], *pending]:
        return _sample_neighbour(data, started[0], rng, settings)
    if data.count or (archive.start is None and settings.start == "random"):
        return rng.random((dim,))
    return np.full(dim, 0.5) if archive.start is None else archive.start


def _sample_neighbour(
    data: Dataset, centre: Array, rng: np.random.Generator, settings: Settings
) -> Array:
    x = centre + settings.first_step * rng.standard_normal(len(centre))
    x[data.encoding.categorical] = rng.random(len(data.encoding.categorical))
    return 1 - np.abs(1 - np.abs(x) % 2)  # reflected at the bounds


def _is_violation_stalled(data: Dataset) -> bool:
    """Return whether the last row is a local step that left the least violation as it was.

    Collinear points hide a constraint's slope across their line, and steps then stay on it.
    """
    least = data.violations[:-1].min()
    change = abs(data.violations[-1] - least) if np.isfinite(least) else np.inf
    return data.archive.notes[-1].startswith(STEP) and change < _STALLED_VIOLATION_CHANGE * least


def _select_step(
    data: Dataset, state: State, pending: Array, rng: np.random.Generator, settings: Settings
) -> tuple[Array, str]:
    """Return a local, secondary or global step, and its note."""
    main, remaining = state.main, data.archive.budget - data.count - len(pending)
    note = f"{BATCH if len(pending) else STEP} {main.incumbent}"
    violation = data.violations[main.incumbent]
    if violation > 0 and np.count_nonzero(data.violations == violation) > pending.shape[1] + 1:
        return select_distant_point(data, pending, rng), GLOBAL  # a plateau of the violation
    if violation > 0 and not len(pending) and _is_violation_stalled(data):
        return _sample_neighbour(data, data.archive.X[main.incumbent], rng, settings), START
    if violation == 0 and data.fit_objective(main).is_flat:
        return propose_global_step(data, state, pending, rng), GLOBAL
    if is_exploitation_due(data, remaining):
        step = propose_local_step(data, state, main, pending, rng, settings, exploit=True)
        return step.x, note
    step = propose_local_step(data, state, main, pending, rng, settings)
    leaving, secondary = schedule.get_exploration_probabilities(data, state, step, remaining)
    if rng.random() >= leaving:
        return step.x, note
    row = schedule.select_secondary_row(data, state) if rng.random() < secondary else NO_ROW
    if row == NO_ROW:
        return propose_global_step(data, state, pending, rng), GLOBAL
    search = state.secondary
    if search.incumbent != row:
        search = LocalSearch.create(row, data.encoding.dim, settings.first_step)
    step = propose_local_step(data, state, search, pending, rng, settings)
    if schedule.is_search_promising(search, step, data.y[main.incumbent]):
        return step.x, f"{RESTART} {row}"
    return propose_global_step(data, state, pending, rng), f"{GLOBAL} {row}"
