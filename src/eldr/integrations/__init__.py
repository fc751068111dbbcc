"""Adapters that offer LARK inside other libraries. Each loads on first use."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if name == "optuna":
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
