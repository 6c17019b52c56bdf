"""An engine as the command line describes it: `--engine COMMAND name=X option.Hash=16 nodes=99`."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import chess.engine

from ..common.arguments import milliseconds, positive_float, positive_int
from ..common.errors import KeelbackError
from .time_control import TimeControl

DEFAULT_TIMEOUT = 60.0  # seconds
OPTION_PREFIX = "option."


@dataclass(frozen=True)
class EngineLimits:
    """What ends a search. All that are set apply at once."""

    tc: TimeControl | None = None
    movetime: int | None = None  # milliseconds
    nodes: int | None = None
    depth: int | None = None

    def __bool__(self) -> bool:
        return self != EngineLimits()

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

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "command": self.command,
            "limits": str(self.limits),
            "options": dict(self.options),
            "ponder": self.ponder,
        }


_LIMIT_TYPES: dict[str, Callable[[str], Any]] = {
    "tc": TimeControl.parse,
    "movetime": milliseconds,
    "nodes": positive_int,
    "depth": positive_int,
}


def add_search_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that apply to every engine, in matches and test suites alike."""
    parser.add_argument("--movetime", type=milliseconds, metavar="MS", help="milliseconds a move")
    parser.add_argument("--nodes", type=positive_int, metavar="N", help="nodes a move")
    parser.add_argument("--depth", type=positive_int, metavar="N", help="plies a move")
    parser.add_argument(
        "--option", action="append", default=[], metavar="NAME=VALUE", help="set a UCI option"
    )
    parser.add_argument(
        "--timeout",
        type=positive_float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="with no clock, a move that takes this much too long is a hang (default: %(default)g)",
    )


def common_spec(arguments: argparse.Namespace, default_limits: EngineLimits) -> EngineSpec:
    """What the flags say about all engines."""
    limits = EngineLimits(**{name: getattr(arguments, name, None) for name in _LIMIT_TYPES})
    options = tuple(split_setting(option) for option in arguments.option)
    return EngineSpec(
        "", limits or default_limits, options, "", getattr(arguments, "ponder", False)
    )


def parse_engine(words: Sequence[str], common: EngineSpec) -> EngineSpec:
    """One `--engine`. Its own limits replace the common ones; its options add to them."""
    command, *settings = words
    spec = replace(common, command=command)
    options, limits = list(common.options), {}
    for key, value in map(split_setting, settings):
        keyword = key.lower()
        if keyword.startswith(OPTION_PREFIX):
            options.append((key[len(OPTION_PREFIX) :], value))
        elif keyword == "name":
            spec = replace(spec, name=" ".join(value.split()))
        elif keyword == "ponder":
            spec = replace(spec, ponder=parse_switch(key, value))
        elif keyword in _LIMIT_TYPES:
            try:
                limits[keyword] = _LIMIT_TYPES[keyword](value)
            except argparse.ArgumentTypeError as error:
                raise KeelbackError(f"--engine {command}: {key}: {error}") from error
        else:
            raise KeelbackError(
                f"--engine {command}: unknown setting {key!r}. The settings are name, ponder,"
                f" {', '.join(_LIMIT_TYPES)}, and option.NAME for a UCI option"
            )
    last_of_each = {name.lower(): (name, value) for name, value in options}
    return replace(
        spec, limits=EngineLimits(**limits) or common.limits, options=tuple(last_of_each.values())
    )


def parse_switch(name: str, value: str) -> bool:
    if value.lower() not in ("true", "false"):
        raise KeelbackError(f"{name} must be true or false, not {value!r}")
    return value.lower() == "true"


def split_setting(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals:
        raise KeelbackError(
            f"expected NAME=VALUE, not {word!r}. Each engine needs its own --engine,"
            " and a command with arguments needs quotes"
        )
    return key.strip(), value.strip()
