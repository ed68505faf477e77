"""A clinical radiomics study, from scans to a validated model."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that the command line and each worker load only what they need.
_HOMES = {
    "InputError": "base.errors",
    "RecipeClassifier": "api.sklearn",
    "StepTransformer": "api.sklearn",
    "check": "api.check",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "extract": "api.extract",
    "init": "api.init",
    "load_model": "api.predict",
    "predict": "api.predict",
    "run": "api.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'radstudy' has no attribute '{name}'")
    return getattr(import_module(f"radstudy.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
