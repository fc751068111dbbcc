"""Array types, Numba compilation and the numerical helpers that several packages share."""
