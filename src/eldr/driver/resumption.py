"""Combine the arguments of a call with the header of the journal that it resumes."""

from dataclasses import replace
from pathlib import Path

from eldr.algorithms import Algorithm
from eldr.driver.spec import ProblemSpec, SearchOptions, draw_seed
from eldr.driver.storage import StoredSearch
from eldr.driver.storage.header import Header
from eldr.driver.trials import Origin
from eldr.io.tables import normalize_name


def create_header(
    spec: ProblemSpec,
    options: SearchOptions,
    algorithm: Algorithm | None,
    stored: StoredSearch | None,
    path: Path | None,
) -> Header:
    """Return the header of the search. What the arguments leave open comes from `stored`.

    Raises
    ------
    ValueError
        If the objective has changed, or the known constraints were left out, without
        `options.accept_changes`.
    """
    old = stored.header if stored else Header(spec, "lark", draw_seed())
    if stored and path and not options.accept_changes:
        _check_objective(spec, stored, path)
    new_outputs = set(map(normalize_name, spec.outputs))
    is_declared = spec.constraints is not None
    merged = replace(
        spec,
        constraints=spec.constraints if is_declared else old.spec.constraints,
        equality_tolerances=(spec if is_declared else old.spec).equality_tolerances,
        outputs=(
            *(n for n in old.spec.outputs if normalize_name(n) not in new_outputs),
            *spec.outputs,
        ),
        noisy=old.spec.noisy if spec.noisy is None else spec.noisy,
        name=spec.name or old.spec.name,
        objective_digest=spec.objective_digest or old.spec.objective_digest,
    )
    return Header(
        merged,
        algorithm.name if algorithm else old.method,
        old.seed if options.seed is None else options.seed,
        spec.known_constraints is not None or (old.has_known_constraints and path is None),
        options.ranks_only,
    )


def list_resumption_notices(
    header: Header, stored: StoredSearch | None, path: Path | None
) -> list[str]:
    """Return what a user should know about the journal that is resumed."""
    if stored is None or path is None:
        return []
    notices, old = [], stored.header
    if stored.truncated_line:
        notices.append(f"dropped the torn last line of {path}: {stored.truncated_line!r}")
    if stored.rows and (old.method.lower(), old.seed) != (header.method.lower(), header.seed):
        notices.append(
            f"{path} was begun by {old.method} with seed {old.seed}; "
            f"{header.method} with seed {header.seed} continues from all its evaluations"
        )
    return notices


def _check_objective(spec: ProblemSpec, stored: StoredSearch, path: Path) -> None:
    advice = "pass accept_changes=True (on the command line, --accept-changes)"
    if stored.header.has_known_constraints and spec.known_constraints is None:
        raise ValueError(
            f"the journal {path} was written with known_constraints, and was not modified. "
            f"Pass them again or, to continue without them, {advice}."
        )
    digests = stored.header.spec.objective_digest, spec.objective_digest
    has_values = any(row.origin is Origin.RUN and not row.outcome.failed for row in stored.rows)
    if has_values and all(digests) and len(set(digests)) > 1:
        raise ValueError(
            f"the objective has changed since the journal {path} was written: its arguments, its "
            "command or a file that it uses. The journal was not modified. Choose a new journal "
            f"or, if the old values still hold, {advice}."
        )
