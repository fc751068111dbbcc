"""Calls a `propose` algorithm, and ensures that its point is allowed and new."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eldr.algorithms import Algorithm
from eldr.driver.checkpoint import pack_checkpoint, unpack_checkpoint
from eldr.driver.growing_array import GrowingArray
from eldr.driver.history import History
from eldr.driver.isolation import Isolation
from eldr.driver.spec import SearchOptions
from eldr.driver.trials import BUDGET_NOTE, get_point_key
from eldr.numerics.arrays import Array
from eldr.protocols import Archive, Proposal, Recommendation

# After this many consecutive failures, uniform points distinguish a bad region from a broken
# objective. Before the first success there is nothing to model, so they come sooner.
_INITIAL_FAILURE_LIMIT, _FAILURE_LIMIT = 2, 10
_MAX_ENUMERATED_POINTS = 200_000


class Proposer:
    """Converts between the user's units and the unit cube. Its inputs come from a `History`.

    Parameters
    ----------
    checkpoint
        What `create_checkpoint` returned in an earlier process; ignored unless it fits `history`.
    """

    def __init__(
        self,
        history: History,
        algorithm: Algorithm,
        options: SearchOptions,
        seed: int,
        checkpoint: dict[str, Array] | None = None,
    ) -> None:
        self.isolation = Isolation(seed, algorithm.module)
        self._algorithm, self._options, self._seed = algorithm, options, seed
        self._cache: dict[Any, Any] = {}
        self._stored_checkpoint, self._checkpoint = checkpoint, dict[str, Array]()
        self.set_history(history)

    def set_history(self, history: History) -> None:
        """Start again from another history, as after a correction."""
        self.history, self._spec, self._space = history, history.spec, history.spec.space
        self._X, self._y = GrowingArray(self._space.dim), GrowingArray()
        self._G = GrowingArray(self._spec.to_inequalities(history.G.view[:0]).shape[1])
        self._notes: list[str] = []
        self._point_keys: set[bytes] = set()
        self._archive: Archive | None = None
        self._clear_caches()

    def create_archive(self, ranks: Array | None = None) -> Archive:
        """Return a snapshot of the history. `ranks`, if given, replace the values."""
        history, space, first = self.history, self._space, len(self._y)
        inequalities = self._spec.to_inequalities(history.G.view[first:])
        units = space.to_unit(history.X.view[first:])
        for trial, unit, row in zip(history.trials[first:], units, inequalities, strict=True):
            self._point_keys.add(get_point_key(trial.x))
            self._X.append(unit)
            self._y.append(self._spec.sign * trial.outcome.value)
            self._G.append(row)
            self._notes.append("" if trial.note.startswith(BUDGET_NOTE) else trial.note)
        if ranks is not None and self._archive and not _is_same_order(self._archive.y, ranks):
            self._clear_caches()
        x0 = self._options.x0
        self._archive = Archive(
            X=self._X.view,
            y=self._y.view if ranks is None else ranks,
            constraints=self._G.view,
            notes=self._notes.copy(),
            budget=self._options.budget + len(history.trials) - history.evaluation_count,
            ranks_only=self._options.ranks_only,
            start=None if x0 is None else space.to_unit(x0),
            snap=space.snap,
            kinds=space.kinds,
            level_counts=space.level_counts,
            noisy=self._spec.noisy,
            known_constraints=self._spec.known_constraints,
            cache=self._cache,
            checkpoint=self._checkpoint,
        )
        if stored := self._stored_checkpoint:
            self._stored_checkpoint = None
            self._checkpoint |= unpack_checkpoint(
                stored, self._archive, self._algorithm, self._seed
            )
        return self._archive

    def create_checkpoint(self) -> dict[str, Array]:
        """Return the algorithm's `Archive.checkpoint` with its key; empty if it has none."""
        if self._archive is None or not self._checkpoint:
            return {}
        return pack_checkpoint(self._archive, self._algorithm, self._seed)

    def propose(self, archive: Archive, pending: Sequence[Array]) -> Proposal | None:
        """Return the next point in the user's units, or None if every point is taken."""
        pending_keys = set(map(get_point_key, pending))
        taken_count = len(self._point_keys) + len(pending_keys.difference(self._point_keys))
        is_exhausted = taken_count >= self._space.size
        if is_exhausted and not self._spec.noisy:
            return None
        rng = np.random.default_rng([self._seed, len(archive.y) + len(pending)])
        unit, note, is_replicate = self._call_algorithm(archive, pending, rng)
        if is_replicate and self._spec.noisy is not False and len(archive.y):
            trial = self.history.trials[np.abs(archive.X - unit).max(axis=1).argmin()]
            if self._is_allowed(trial.x):
                return Proposal(trial.x, note)
        for candidate, keeps_note in self._list_candidates(unit, archive, rng):
            key = get_point_key(x := self._spec.round_point(candidate))
            is_new = key not in self._point_keys and key not in pending_keys
            if (is_new or is_exhausted) and self._is_allowed(x):
                return Proposal(x, note if keeps_note else "")
        return None

    def recommend(self, archive: Archive) -> Recommendation | None:
        """Return the algorithm's answer if it finds the objective noisy."""
        recommend = getattr(self._algorithm.module, "recommend", None)
        if recommend is None or archive.noisy is False or archive.ranks_only:
            return None
        with self.isolation.enter_algorithm():
            return recommend(archive, self._algorithm.settings)

    def _clear_caches(self) -> None:
        self._cache.clear()
        self._checkpoint.clear()

    def _call_algorithm(
        self, archive: Archive, pending: Sequence[Array], rng: np.random.Generator
    ) -> Proposal:
        algorithm, dim = self._algorithm, self._space.dim
        if self.history.failures and self._is_failure_limit_reached(archive):
            return Proposal(rng.random(dim))
        units = self._space.to_unit(np.array(pending)) if pending else np.empty((0, dim))
        with self.isolation.enter_algorithm():
            unit, note, is_replicate = Proposal(
                *algorithm.module.propose(archive, units, rng, algorithm.settings)
            )
        if np.shape(unit) != (dim,) or not np.isfinite(unit).all():
            raise RuntimeError(f"{algorithm.name} proposed {unit!r}, not {dim} finite numbers")
        return Proposal(np.asarray(unit, dtype=float), str(note), is_replicate)

    def _is_failure_limit_reached(self, archive: Archive) -> bool:
        limit = _FAILURE_LIMIT if self.history.best else _INITIAL_FAILURE_LIMIT
        # A failure with a violated constraint tells the algorithm which way to go.
        is_unexplained = np.isnan(archive.y[-limit:]) & ~(archive.constraints[-limit:] > 0).any(1)
        return bool(is_unexplained.sum() == limit)

    def _list_candidates(
        self, unit: Array, archive: Archive, rng: np.random.Generator
    ) -> Iterator[tuple[Array, bool]]:
        """Yield `x0`, the proposal, points ever further from it, and then the whole grid."""
        space, known = self._space, self._spec.known_constraints
        if self._options.x0 is not None and archive.start is not None:
            is_start = np.array_equal(unit, archive.start)
            yield self._options.x0, is_start
            if is_start:  # the round trip through the cube may miss it by a rounding error
                unit = unit + 1e-3 * rng.standard_normal(space.dim)
        for candidate in _list_perturbations(unit, rng):
            if (allowed := known.project(candidate) if known else candidate) is not None:
                yield space.from_unit(allowed), True
        if space.size < math.inf:
            levels = itertools.product(
                *(range(min(n, _MAX_ENUMERATED_POINTS)) for n in space.level_counts)
            )
            points = map(space.from_levels, itertools.islice(levels, _MAX_ENUMERATED_POINTS))
            yield from ((x, True) for x in points)

    def _is_allowed(self, x: Array) -> bool:
        return not (self._spec.known_constraints and self._spec.known_constraints.measure(x))


def _list_perturbations(unit: Array, rng: np.random.Generator) -> Iterator[Array]:
    yield unit
    for step in np.geomspace(1e-3, 1, 100):
        yield unit + step * rng.standard_normal(len(unit))


def _is_same_order(old_ranks: Array, ranks: Array) -> bool:
    """Return whether the rows of `old_ranks` have kept their order and their ties."""
    old, new = (np.unique(r[: len(old_ranks)], return_inverse=True)[1] for r in (old_ranks, ranks))
    return np.array_equal(old, new)
