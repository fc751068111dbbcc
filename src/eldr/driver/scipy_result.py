"""`Result` as SciPy's type. It is a module of its own because importing SciPy's is slow."""

from collections.abc import Mapping
from typing import Any

import scipy.optimize


class OptimizeResult(scipy.optimize.OptimizeResult):
    """The public fields of an `eldr.driver.Result` as keys, and its other members as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self or name.startswith("_"):
            return super().__getattr__(name)
        return getattr(vars(self).get("_result"), name)


def create_scipy_result(public_fields: Mapping[str, Any], result: object) -> OptimizeResult:
    scipy_result = OptimizeResult(public_fields)
    scipy_result.__dict__["_result"] = result
    return scipy_result
