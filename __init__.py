"""Keelback, a UCI chess engine in Python. The names in `__all__` are its whole public API."""

import importlib
from typing import TYPE_CHECKING

from .common.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from .analysis.explain.api import Explained, explain
    from .analysis.review.api import review
    from .analysis.review.reviewed import Review, ReviewedMove
    from .common.errors import KeelbackError
    from .engine.api import Engine
    from .engine.limits import Limits
    from .engine.reference.game import Game
    from .engine.result import Line, Result

__all__ = [
    "Engine",
    "Explained",
    "Game",
    "KeelbackError",
    "Limits",
    "Line",
    "Result",
    "Review",
    "ReviewedMove",
    "__version__",
    "explain",
    "review",
]

_HOMES = {
    "Engine": "engine.api",
    "Explained": "analysis.explain.api",
    "Game": "engine.reference.game",
    "KeelbackError": "common.errors",
    "Limits": "engine.limits",
    "Line": "engine.result",
    "Result": "engine.result",
    "Review": "analysis.review.reviewed",
    "ReviewedMove": "analysis.review.reviewed",
    "explain": "analysis.explain.api",
    "review": "analysis.review.api",
}


def __getattr__(name: str) -> object:
    # Imported on first use: every command starts here, and must not wait for what it does not need.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
