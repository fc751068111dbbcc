"""Gaussian steps from the best point, in the `propose` protocol."""

import numpy as np

from eldr.protocols import Feature, Proposal

TITLE = "Perturb the best"
SUPPORTS = {Feature.X0, Feature.RANKS_ONLY, Feature.INITIAL, Feature.WORKERS, Feature.ASK_AND_TELL}


def propose(archive, pending, rng, settings):
    dim = archive.X.shape[1]
    if np.isnan(archive.y).all():  # no evaluation has succeeded yet
        return Proposal(rng.random(dim))
    best = archive.X[np.nanargmin(archive.y)]
    step = 0.2 * 0.02 ** ((len(archive.y) + len(pending)) / archive.budget)
    return Proposal(np.clip(rng.normal(best, step), 0, 1), note=f"step {step:.2g}")
