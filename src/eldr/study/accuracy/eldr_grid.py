"""The measurements of ELDR over its grid of (L, C). Fingerprints cover this file."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from eldr.numerics.arrays import Array
from eldr.study.accuracy.measure import Sample, create_generator, measure_fit_seconds
from eldr.surrogates.eldr import ELDR
from eldr.surrogates.hidden_layer import ACTIVATIONS
from eldr.surrogates.pairwise import PairwiseELDR

FORMS = {"pairwise": PairwiseELDR, "closed-form": ELDR}


def _measure_path(sample: Sample, activation: str, size: int, Cs: Array, loss: Any) -> list[float]:
    rng = create_generator(*sample.identity, activation, size)
    model = ELDR(activation, size, seed=rng, loss=loss)
    path = model.predict_path(sample.X, sample.y, sample.X_test, Cs)
    return [sample.compute_tau(scores) for scores in path]


def measure_taus(
    samples: Iterable[Sample], hidden: Sequence[int], log2_C: Sequence[float], loss: str = "sum"
) -> dict[str, list]:
    """Return each activation's taus, as nested lists of shape (repeats, L, C)."""
    Cs = 2.0 ** np.array(log2_C)
    taus: dict[str, list] = {activation: [] for activation in ACTIVATIONS}
    for sample in samples:
        for activation, repeats in taus.items():
            repeats.append([_measure_path(sample, activation, size, Cs, loss) for size in hidden])
    return taus


def measure_times(samples: Sequence[tuple[Array, Array]], hidden: Sequence[int]) -> dict[str, list]:
    """Return the CPU seconds per fit of each form of Gaussian ELDR, of shape (repeats, L)."""
    return {
        name: [
            [measure_fit_seconds(form("gaussian", size, seed=0), X, y) for size in hidden]
            for X, y in samples
        ]
        for name, form in FORMS.items()
    }
