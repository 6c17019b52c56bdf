"""Keelback, a UCI chess engine in Python. The names in `__all__` are its whole public API."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .common.errors import KeelbackError
    from .engine.api import Engine
    from .engine.limits import Limits
    from .engine.result import Line, Result

__all__ = ["Engine", "KeelbackError", "Limits", "Line", "Result"]

_HOMES = {
    "Engine": "engine.api",
    "KeelbackError": "common.errors",
    "Limits": "engine.limits",
    "Line": "engine.result",
    "Result": "engine.result",
}


def __getattr__(name: str) -> object:
    # Imported on first use: every command starts here, and must not wait for what it does not need.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
