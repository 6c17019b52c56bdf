"""Engines on the command line: `--engine COMMAND name=X option.Hash=16 nodes=99`."""

import argparse
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..common.arguments import milliseconds, positive_float, positive_int
from ..common.errors import KeelbackError
from .cutechess import saved_engine
from .engine_spec import DEFAULT_TIMEOUT, PROTOCOLS, EngineLimits, EngineSpec, parse_switch
from .time_control import TimeControl

OPTION_PREFIX = "option."
KEYS = ("cmd", "conf", "args", "dir", "name", "proto", "restart", "ponder")

# Each key, with the limit that it sets. `st` and `plies` are fastchess's and Cute Chess's words.
_LIMITS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "tc": ("tc", TimeControl.parse),
    "movetime": ("movetime", milliseconds),
    "st": ("movetime", lambda seconds: max(round(1000 * positive_float(seconds)), 1)),
    "nodes": ("nodes", positive_int),
    "depth": ("depth", positive_int),
    "plies": ("depth", positive_int),
}


def add_engine_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that apply to every engine, in matches and test suites alike."""
    add = parser.add_argument
    add("--movetime", type=milliseconds, metavar="MS", help="milliseconds a move")
    add("--nodes", type=positive_int, metavar="N", help="nodes a move")
    add("--depth", type=positive_int, metavar="N", help="plies a move")
    add("--option", action="append", default=[], metavar="NAME=VALUE", help="set an option")
    add(
        "--timeout",
        type=positive_float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="with no clock, a move that takes this much too long is a hang (default: %(default)g)",
    )
    add("--restart", action="store_true", help="start the engines again for each game")
    add("--engines-json", type=Path, metavar="FILE", help="Cute Chess's engines, for conf=NAME")
    add("--log", type=Path, metavar="FILE", help="append all traffic with the engines, with times")


def parse_engine(
    words: Sequence[str], arguments: argparse.Namespace, default_limits: EngineLimits
) -> EngineSpec:
    """One `--engine`. Its own limits replace the common ones; its options add to them."""
    spec = _common_spec(arguments, default_limits)
    common_options = {name.lower() for name, _ in spec.options}
    if not _is_setting(words[0]):
        words = [f"cmd={words[0]}", *words[1:]]
    settings = [split_setting(word) for word in words]
    if name := {key.lower(): value for key, value in settings}.get("conf"):
        spec = saved_engine(name, arguments.engines_json, spec)
    options, limits = list(spec.options), {}
    for key, value in settings:
        try:
            if key.lower().startswith(OPTION_PREFIX):
                options.append((key[len(OPTION_PREFIX) :], value))
                common_options.discard(options[-1][0].lower())
            elif key.lower() in _LIMITS:
                limit, parse = _LIMITS[key.lower()]
                limits[limit] = parse(value)
            else:
                spec = _with_setting(spec, key.lower(), value)
        except argparse.ArgumentTypeError as error:
            raise KeelbackError(f"--engine {settings[0][1]}: {key}: {error}") from error
    if not spec.command:
        raise KeelbackError(f"--engine {words[0]} needs a command: give it first, or as cmd=")
    last_of_each = {name.lower(): (name, value) for name, value in options}
    return replace(
        spec,
        limits=EngineLimits(**limits) or spec.limits,
        options=tuple(last_of_each.values()),
        optional=frozenset(common_options),
    )


def split_setting(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals:
        raise KeelbackError(
            f"expected NAME=VALUE, not {word!r}. Each engine needs its own --engine,"
            " and a command with arguments needs quotes"
        )
    return key.strip(), value.strip()


def _common_spec(arguments: argparse.Namespace, default_limits: EngineLimits) -> EngineSpec:
    tc = getattr(arguments, "tc", None)
    limits = EngineLimits(tc, arguments.movetime, arguments.nodes, arguments.depth)
    return EngineSpec(
        command="",
        limits=limits or default_limits,
        options=tuple(split_setting(option) for option in arguments.option),
        ponder=getattr(arguments, "ponder", False),
        restarts=arguments.restart,
        log=arguments.log,
    )


def _is_setting(word: str) -> bool:
    key, equals, _ = word.lower().partition("=")
    is_key = key in (*KEYS, *_LIMITS) or key.startswith(OPTION_PREFIX)
    return bool(equals) and is_key and not os.path.lexists(word)


def _with_setting(spec: EngineSpec, key: str, value: str) -> EngineSpec:
    match key:
        case "conf":
            return spec
        case "cmd":
            return replace(spec, command=value)
        case "args" | "arg":
            return replace(spec, arguments=f"{spec.arguments} {value}".strip())
        case "dir":
            return replace(spec, folder=value)
        case "name":
            return replace(spec, name=" ".join(value.split()))
        case "ponder":
            return replace(spec, ponder=parse_switch(key, value))
        case "restart":
            return replace(spec, restarts=parse_switch(key, value))
        case "proto" if value.lower() in PROTOCOLS:
            return replace(spec, protocol=value.lower())
        case "proto":
            raise argparse.ArgumentTypeError(f"expected {' or '.join(PROTOCOLS)}, not {value!r}")
    keys = ", ".join([*KEYS, *_LIMITS])
    raise argparse.ArgumentTypeError(f"unknown setting. The settings are {keys}, and option.NAME")
