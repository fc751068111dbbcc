"""The optimisers: one module or package each, found by name (`eldr-saho` is `eldr_saho.py`)."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from eldr.algorithms._settings import get_surrogate_name
from eldr.plugins import create_unknown_name_error, is_plugin, load_plugin
from eldr.protocols import RUN_FEATURES, Feature
from eldr.surrogates import SurrogateFactory, load_surrogate


@dataclasses.dataclass(frozen=True)
class Algorithm:
    """A loaded algorithm with validated settings."""

    name: str
    module: ModuleType
    settings: Any
    supports: frozenset[Feature]
    surrogate: SurrogateFactory | None = None
    """What the setting `surrogate` names, if the settings inherit `SurrogateSettings`."""

    @property
    def modules(self) -> tuple[ModuleType, ...]:
        """The algorithm's module, then the modules that its settings load by name."""
        return (self.module,) if self.surrogate is None else (self.module, self.surrogate.module)

    @property
    def proposes(self) -> bool:
        """Whether it has the `propose` protocol rather than `run`."""
        return hasattr(self.module, "propose")

    def require(self, features: Iterable[Feature]) -> None:
        """Raise ValueError if one of `features` is not supported."""
        if missing := [feature for feature in features if feature not in self.supports]:
            listing = ", ".join(missing)
            if self.surrogate and not self.surrogate.ranks_only and Feature.RANKS_ONLY in missing:
                listing += f" with surrogate={self.surrogate.name!r}"
            raise ValueError(f"method {self.name!r} does not support {listing}; 'lark' does")


def names() -> list[str]:
    """Return the names of the built-in algorithms, sorted."""
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))


def load_algorithm(name: str, options: Mapping[str, Any] | None = None) -> Algorithm:
    """Load an algorithm and validate its settings.

    Parameters
    ----------
    name
        A built-in name, a path to a `.py` file or a dotted import string.
    options
        Changes to the defaults of the module's `Settings`.
    """
    module = load_module(name)
    settings, features = create_settings(module, options), _get_features(name, module)
    surrogate_name = get_surrogate_name(settings)
    if surrogate_name is None:
        return Algorithm(name, module, settings, features)
    surrogate = load_surrogate(surrogate_name)
    if not surrogate.ranks_only:
        features -= {Feature.RANKS_ONLY}
    return Algorithm(name, module, settings, features, surrogate)


def load_module(name: str) -> ModuleType:
    """Return the module of a built-in name, a path to a `.py` file or a dotted import string."""
    if is_plugin(name):
        module = load_plugin(name)
        if not hasattr(module, "run") and not hasattr(module, "propose"):
            raise ValueError(
                f"{name!r} must define run(evaluate, bounds, rng, settings) or "
                "propose(archive, pending, rng, settings)"
            )
        return module
    if name.lower() not in names():
        raise create_unknown_name_error("algorithm", name, names())
    return importlib.import_module(f"{__name__}.{name.lower().replace('-', '_')}")


def create_settings(module: ModuleType, options: Mapping[str, Any] | None = None) -> Any:
    """Return the module's `Settings` with `options` applied, or None if it has no settings."""
    settings_type = getattr(module, "Settings", None)
    if settings_type is not None and not hasattr(settings_type, "__dataclass_fields__"):
        raise ValueError(f"Settings in {module.__file__} must be a dataclass")
    keys = [field.name for field in dataclasses.fields(settings_type)] if settings_type else []
    for key in options or {}:
        if key not in keys:
            raise create_unknown_name_error("setting", key, keys)
    return settings_type(**(options or {})) if settings_type else None


def _get_features(name: str, module: ModuleType) -> frozenset[Feature]:
    """Validate `SUPPORTS`. By default, `propose` supports every feature and `run` only x0."""
    proposes = hasattr(module, "propose")
    allowed = frozenset(Feature) if proposes else RUN_FEATURES
    declared = getattr(module, "SUPPORTS", allowed if proposes else {Feature.X0})
    for feature in declared:
        if feature not in allowed:
            raise create_unknown_name_error(
                f"feature in {name}'s SUPPORTS:", feature, sorted(allowed)
            )
    return frozenset(map(Feature, declared))
