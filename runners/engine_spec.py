"""How an engine is to be run."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import chess.engine

from ..common.errors import KeelbackError
from .time_control import NO_CLOCK, TimeControl

DEFAULT_TIMEOUT = 60.0  # seconds
PROTOCOLS = ("uci", "xboard")
SWITCHES = {"true": True, "on": True, "false": False, "off": False}


@dataclass(frozen=True)
class EngineLimits:
    """What ends a search. All that are set apply at once."""

    tc: TimeControl | None = None
    movetime: int | None = None  # milliseconds
    nodes: int | None = None
    depth: int | None = None

    def __bool__(self) -> bool:
        return self != EngineLimits()

    @property
    def clock(self) -> TimeControl | None:
        return None if self.tc == NO_CLOCK else self.tc

    def for_one_move(self) -> chess.engine.Limit:
        """All but the clock, which changes from move to move."""
        seconds = self.movetime / 1000 if self.movetime else None
        return chess.engine.Limit(time=seconds, depth=self.depth, nodes=self.nodes)

    def __str__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        return " ".join(f"{name}={value}" for name, value in values if value)


@dataclass(frozen=True)
class EngineSpec:
    command: str
    limits: EngineLimits
    options: tuple[tuple[str, str], ...] = ()
    name: str = ""  # empty until the engine has given its own
    ponder: bool = False
    arguments: str = ""  # after any in the command
    folder: str = ""  # to work in
    protocol: str = "uci"
    restarts: bool = False  # for each game
    first_lines: tuple[str, ...] = ()  # sent as they are, once it has started
    scores_for_white: bool = False  # and not for the side to move
    optional: frozenset[str] = frozenset()  # options that it may lack, in lower case
    log: Path | None = None

    def process(self) -> Self:
        """Engines for which this is equal can take turns with one process."""
        return replace(self, limits=EngineLimits(), name="", ponder=False)

    def to_json(self) -> dict[str, Any]:
        unusual = {
            "arguments": self.arguments,
            "folder": self.folder,
            "xboard": self.protocol == "xboard",
            "restarts": self.restarts,
            "first_lines": self.first_lines,
            "scores_for_white": self.scores_for_white,
        }
        return {
            "name": self.name,
            "command": self.command,
            "limits": str(self.limits),
            "options": dict(self.options),
            "ponder": self.ponder,
        } | {name: value for name, value in unusual.items() if value}


def parse_switch(name: str, value: str) -> bool:
    if value.lower() not in SWITCHES:
        raise KeelbackError(f"{name} must be true or false, not {value!r}")
    return SWITCHES[value.lower()]
