"""The test for noise, and the answer of a search on a noisy objective."""

import numpy as np

from eldr.algorithms.lark.dataset import Dataset
from eldr.algorithms.lark.replay import PROBE, REPLICATE, replay_rows
from eldr.algorithms.lark.settings import Settings
from eldr.algorithms.lark.state import NO_ROW, State
from eldr.numerics.arrays import Array
from eldr.protocols import Archive, Proposal, Recommendation

# Noise is suspected if its fitted deviation exceeds this fraction of the range of the values
# nearest to the incumbent. The last evaluations are the last chance, so they use a lower one.
_SUSPECT_FRACTION, _FINAL_SUSPECT_FRACTION, _FINAL_TEST_COUNT = 0.02, 1e-4, 5
_DISCRETE_SUSPECT_FRACTION = 0.05  # with no continuous variable, the probe is itself a replicate
_PROBE_STEP = 1e-9
_MIN_ROW_COUNT, _MIN_IDLE_COUNT = 8, 3
_EXPLOITATION_PERIOD, _FINAL_EXPLOITATION_COUNT = 10, 2


def propose_noise_test(data: Dataset, state: State, pending: Array) -> Proposal | None:
    """Return a point that tells noise from ruggedness, if one is due.

    A probe beside the incumbent comes first. Only if its value differs is a point evaluated twice.
    """
    archive, row = data.archive, state.main.incumbent
    if archive.noisy is not None or archive.ranks_only or state.noisy:
        return None
    if state.suspect_row != NO_ROW:
        proposal = Proposal(archive.X[state.suspect_row], REPLICATE, is_replicate=True)
    elif not _is_probe_due(data, state, len(pending)):
        return None
    elif len(continuous := data.encoding.continuous):
        x = archive.X[row].copy()
        x[continuous] += np.copysign(_PROBE_STEP, 0.5 - x[continuous])
        proposal = Proposal(x, f"{PROBE} {row}")
    elif archive.notes[row]:
        proposal = Proposal(archive.X[row], REPLICATE, is_replicate=True)
    else:
        return None
    distances = np.abs(pending[:, None] - archive.X).max(axis=2)
    return None if (distances < 10 * _PROBE_STEP).any() else proposal


def _is_probe_due(data: Dataset, state: State, pending_count: int) -> bool:
    main, archive = state.main, data.archive
    if data.count < _MIN_ROW_COUNT or data.violations[main.incumbent] > 0:
        return False
    is_ending = archive.budget - data.count - pending_count <= _FINAL_TEST_COUNT
    if main.idle_count < _MIN_IDLE_COUNT and not is_ending:
        return False
    model = data.fit_objective(main)
    # Two noisy values that are counts, or are rounded, can be equal by chance.
    has_ties = len(np.unique(model.values)) < 0.8 * len(model.values)
    if state.noise_test_count > has_ties:
        return False
    if len(data.encoding.continuous) == 0:
        fraction = _DISCRETE_SUSPECT_FRACTION
    elif main.idle_count >= archive.X.shape[1] + 4:
        return True
    else:
        fraction = _FINAL_SUSPECT_FRACTION if is_ending else _SUSPECT_FRACTION
    nearest = model.latent[model.lengths.argsort(kind="stable")[: data.encoding.dim + 3]]
    return bool(model.noise_deviation > fraction * np.ptp(nearest))


def is_exploitation_due(data: Dataset, remaining: int) -> bool:
    """Return whether to evaluate the mean's minimum.

    Under noise the informative points lie around it, but the answer must be an evaluated one.
    """
    is_last = 0 < remaining <= _FINAL_EXPLOITATION_COUNT
    return data.noisy and (is_last or (data.archive.budget - remaining) % _EXPLOITATION_PERIOD == 0)


def recommend(archive: Archive, settings: Settings) -> Recommendation | None:
    """Return the row with the best modelled mean, or None unless the objective is noisy.

    Parameters
    ----------
    archive : Archive
        If `archive.noisy` is None, the objective is noisy once two replicates differ.
    settings : Settings
    """
    if archive.noisy is False or archive.ranks_only or np.isfinite(archive.y).sum() < 2:
        return None
    if archive.noisy is None and not _may_have_replicates(archive.X):
        return None
    data, state = replay_rows(archive, settings)
    if not state.noisy or data.violations[state.main.incumbent] > 0:
        return None
    model = data.fit_objective(state.main)
    index = data.select_best_mean(model)
    mean, signs = model.means[index], np.array([-1, 1])
    # The average over the noise undoes the bias of the warp, to second order.
    value = model.scale.to_values(mean + signs * model.noise_deviation).mean()
    low, high = model.scale.to_values(mean + signs * model.compute_deviations()[index])
    return Recommendation(int(model.keys[index]), float(value), float(high - low) / 2)


def _may_have_replicates(X: Array) -> bool:
    hashes = np.sort((X * np.sqrt(np.arange(X.shape[1]) + np.pi)).sum(axis=1))
    return bool((hashes[1:] == hashes[:-1]).any())
