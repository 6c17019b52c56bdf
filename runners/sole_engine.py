"""One engine at the service of ordinary, blocking code: an analyst, a speed peer or a teacher."""

from collections.abc import Coroutine
from typing import Any, TypeVar

from ..common.errors import KeelbackError
from .engine_pool import EnginePool
from .engine_spec import EngineLimits, EngineSpec
from .event_loop import wait_for
from .running_engine import ForfeitError

Result = TypeVar("Result")


class EngineFailedError(KeelbackError):
    """The engine is at fault, and not what it was asked, so there is no point in asking more."""


class SoleEngine:
    def __init__(self, command: str) -> None:
        self.engine = wait_for(EnginePool().start(EngineSpec(command, EngineLimits())))
        self.name = self.engine.name or command

    def run(self, exchange: Coroutine[Any, Any, Result]) -> Result:
        """Wait for something that `self.engine` has been asked."""
        try:
            return wait_for(exchange)
        except ForfeitError as failure:
            raise EngineFailedError(f"the engine {self.name} {failure}") from None

    def close(self) -> None:
        wait_for(self.engine.close())
