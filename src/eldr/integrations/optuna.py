"""LARK as an Optuna sampler."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from eldr.algorithms import load_algorithm
from eldr.driver.history import History
from eldr.driver.proposer import Proposer
from eldr.driver.spec import Goal, ProblemSpec, SearchOptions, draw_seed
from eldr.driver.trials import Trial, TrialState, create_outcome
from eldr.driver.validation import MAX_BUDGET, validate_flag, validate_integer
from eldr.numerics.arrays import Array
from eldr.plugins import import_optional
from eldr.space import Categorical, Integer, Real, Space, Variable

optuna = import_optional("optuna", extra="optuna")

_PROPOSAL_KEY = "eldr:proposal"
_COMPLETE = optuna.trial.TrialState.COMPLETE


class LarkSampler(optuna.samplers.BaseSampler):  # type: ignore[name-defined]
    """Samples floats, integers and categories jointly with LARK, for one objective.

    It models the parameters that every completed trial has, and draws conditional ones uniformly.
    Failed and pruned trials mark regions to avoid, and running trials are not proposed again.
    Constraints are those of `trial.set_constraint`.

    Parameters
    ----------
    seed
        Makes a sequential study repeatable.
    budget
        The number of trials that the study will have, if known. LARK then explores less at the end.
    noisy, options
        As for `eldr.minimize`.
    constraints_func
        Returns the constraint values of a completed trial, as for Optuna's own samplers.

    Examples
    --------
    >>> study = optuna.create_study(sampler=LarkSampler(seed=0))
    """

    def __init__(
        self,
        seed: int | None = None,
        *,
        budget: int | None = None,
        noisy: bool | None = None,
        options: Mapping[str, Any] | None = None,
        constraints_func: Callable[[Any], Sequence[float]] | None = None,
    ) -> None:
        load_algorithm("lark", options)
        self._seed = draw_seed() if seed is None else validate_integer("seed", seed, 0)
        self._budget = validate_integer("budget", MAX_BUDGET if budget is None else budget, 1)
        self._noisy = None if noisy is None else validate_flag("noisy", noisy)
        self._options, self._constraints_func = options, constraints_func
        self._random_sampler = optuna.samplers.RandomSampler(self._seed % 2**32)
        self._mutex = threading.Lock()
        self._mirror: _StudyMirror | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_mutex": None, "_mirror": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _mutex=threading.Lock())

    def reseed_rng(self) -> None:
        self._random_sampler.reseed_rng()

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, Any]:
        """Return the parameters of all completed trials, with their latest ranges."""
        self._raise_error_if_multi_objective(study)
        completed = study.get_trials(deepcopy=False, states=[_COMPLETE])
        latest = completed[-1].distributions if completed else {}
        shared = set(latest).intersection(*(other.distributions for other in completed))
        return {name: item for name, item in latest.items() if name in shared and not item.single()}

    def sample_relative(
        self, study: Any, trial: Any, search_space: dict[str, Any]
    ) -> dict[str, Any]:
        self._raise_error_if_multi_objective(study)
        if not search_space:
            return {}
        with self._mutex:
            trials = [
                other for other in study.get_trials(deepcopy=False) if other.number != trial.number
            ]
            mirror = self._get_mirror(study, trials, search_space)
            pending = mirror.update(trials)
            proposal = mirror.proposer.propose(mirror.proposer.create_archive(), pending)
            if proposal is None:  # every point is taken, and Optuna needs one all the same
                sample = self._random_sampler.sample_independent
                return {
                    name: sample(study, trial, name, item) for name, item in search_space.items()
                }
            codes = dict(zip(search_space, proposal.x.tolist(), strict=True))
            # As Optuna's own samplers do, so that other processes see the point while it runs.
            stored = {"codes": codes, "note": proposal.note}
            study._storage.set_trial_system_attr(trial._trial_id, _PROPOSAL_KEY, stored)
        return {name: search_space[name].to_external_repr(code) for name, code in codes.items()}

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        """Return the centre of the range in the first trial, where LARK starts, else a draw."""
        self._raise_error_if_multi_objective(study)
        if (
            trial.number
            or param_distribution.single()
            or (self._options or {}).get("start") == "random"
        ):
            return self._random_sampler.sample_independent(
                study, trial, param_name, param_distribution
            )
        (code,) = Space([_create_variable(param_distribution)]).from_unit(np.array([0.5])).tolist()
        return param_distribution.to_external_repr(code)

    def after_trial(
        self, study: Any, trial: Any, state: Any, values: Sequence[float] | None
    ) -> None:
        if self._constraints_func is not None:
            optuna.samplers._base._process_constraints_after_trial(
                self._constraints_func, study, trial, state
            )

    def _get_mirror(
        self, study: Any, trials: list[Any], search_space: dict[str, Any]
    ) -> _StudyMirror:
        latest = next((other for other in reversed(trials) if other.state == _COMPLETE), None)
        names = (
            set(self._mirror.key[-1]) if self._mirror and self._mirror.key[0] is study else set()
        )
        key = (
            study,
            list(search_space.items()),
            tuple(sorted(names.union(latest.constraints if latest else ()))),
        )
        if self._mirror is None or self._mirror.key != key:
            spec = ProblemSpec(
                Space({name: _create_variable(item) for name, item in search_space.items()}),
                Goal.MAX if study.direction == optuna.study.StudyDirection.MAXIMIZE else Goal.MIN,
                constraints=key[-1],
                noisy=self._noisy,
            )
            algorithm = load_algorithm("lark", self._options)
            proposer = Proposer(History(spec), algorithm, SearchOptions(self._budget), self._seed)
            self._mirror = _StudyMirror(key, search_space, proposer)
        return self._mirror


class _StudyMirror:
    """The trials of a study as the `History` of one search space and one set of constraints."""

    def __init__(self, key: Any, search_space: dict[str, Any], proposer: Proposer) -> None:
        self.key, self.proposer, self._search_space = key, proposer, search_space
        self._seen_numbers: set[int] = set()

    def update(self, trials: list[Any]) -> list[Array]:
        """Append the newly finished trials, and return the points of the running ones."""
        unseen = [trial for trial in trials if trial.number not in self._seen_numbers]
        finished = (trial for trial in unseen if trial.state.is_finished())
        for trial in sorted(finished, key=lambda trial: (trial.datetime_complete, trial.number)):
            self._seen_numbers.add(trial.number)
            if (x := self._encode_point(trial)) is not None:
                self._append(trial, x)
        running = (trial for trial in unseen if trial.state == optuna.trial.TrialState.RUNNING)
        return [x for x in map(self._encode_point, running) if x is not None]

    def _append(self, trial: Any, x: Array) -> None:
        history, values = self.proposer.history, trial.constraints
        constraints = [values.get(name, math.nan) for name in history.spec.constraints or ()]
        outcome = create_outcome(trial.value if trial.state == _COMPLETE else math.nan, constraints)
        note = trial.system_attrs.get(_PROPOSAL_KEY, {}).get("note", "")
        number, violation = trial.number + 1, history.spec.compute_violation(outcome.constraints)
        history.append(
            Trial(
                number,
                x,
                TrialState.FINISHED,
                note,
                outcome=outcome,
                evaluation=number,
                violation=violation,
            )
        )

    def _encode_point(self, trial: Any) -> Array | None:
        """A parameter that the trial has not reached has the value that was proposed for it."""
        codes = dict(trial.system_attrs.get(_PROPOSAL_KEY, {}).get("codes", {}))
        try:
            for name in self._search_space.keys() & trial.params.keys():
                codes[name] = self._search_space[name].to_internal_repr(trial.params[name])
            point = [codes[name] for name in self._search_space]
            return self.proposer.history.spec.space.encode_point(point, "a trial")
        except KeyError, ValueError:  # it lacks a parameter, or lies outside the latest ranges
            return None


def _create_variable(distribution: Any) -> Variable:
    """Return the variable whose codes are Optuna's internal representation."""
    if isinstance(distribution, optuna.distributions.CategoricalDistribution):
        return Categorical(range(len(distribution.choices)))
    low, high, step = distribution.low, distribution.high, distribution.step
    if isinstance(distribution, optuna.distributions.IntDistribution) and step == 1:
        return Integer(low, high, log=distribution.log)
    return Real(low, high, log=distribution.log, step=step)
