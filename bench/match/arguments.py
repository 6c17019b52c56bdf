"""The flags of `keelback match`, and the settings that they add up to."""

import argparse
from pathlib import Path

from ...common.arguments import (
    add_encoding_argument,
    finite_float,
    non_negative_float,
    positive_int,
    whole_number,
)
from ...common.errors import KeelbackError
from ...runners.cores import core_list
from ...runners.engine_flags import KEYS, add_engine_arguments, parse_engine
from ...runners.engine_spec import EngineLimits
from ...runners.time_control import TimeControl
from ...runners.workers.executor import add_executor_arguments
from ..stats.sprt import DEFAULT_RISK, LARGEST_BOUND, Sprt
from .game_pgn import DEFAULT_EVENT, EXTRAS
from .match import MatchSettings
from .referee import DrawRule, ResignRule, Rules, TablesRule

DEFAULT_GAMES = 100
DEFAULT_TIME_CONTROL = TimeControl(10, 0.1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_players(parser)
    _add_openings(parser)
    _add_endings(parser)
    _add_results(parser)


def _add_players(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--engine",
        action="append",
        nargs="+",
        required=True,
        metavar=("COMMAND", "KEY=VALUE"),
        help=f"once for each engine; the keys are {', '.join(KEYS)}, option.NAME, and the limits"
        " tc, movetime, nodes and depth",
    )
    text = f"games for each pairing (default: {DEFAULT_GAMES}, or until --sprt decides)"
    add("--games", type=positive_int, metavar="N", help=text)
    text = "only the first engine plays the others, or the first SEEDS do"
    add("--gauntlet", type=positive_int, nargs="?", const=1, metavar="SEEDS", help=text)
    text = f"the clock in seconds, like 40/60 or {DEFAULT_TIME_CONTROL} (the default), or inf"
    add("--tc", type=TimeControl.parse, help=text)
    add_engine_arguments(parser)
    add("--ponder", action="store_true", help="let engines think on the opponent's time")
    text = "milliseconds by which a clock may be overstepped (default: 0)"
    add("--margin", type=non_negative_float, default=0.0, metavar="MS", help=text)
    add("--check-pvs", action="store_true", help="warn of illegal lines and wrong mate scores")
    add_executor_arguments(parser)
    text = "give each game cores of its own, out of all, or out of a list like 0,2,4-7"
    add("--pin", type=core_list, nargs="?", const=[], metavar="CORES", help=text)


def _add_openings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("openings").add_argument
    add("--openings", type=Path, metavar="FILE", help="EPD, FEN lines, PGN or a Polyglot .bin")
    add("--opening-plies", type=positive_int, metavar="N", help="cut opening lines to this length")
    add("--opening-order", choices=["random", "sequential"], help="default: random")
    add("--opening-start", type=positive_int, metavar="N", help="begin with the Nth of them")
    text = "what gets a new opening: a round of all the pairings (the default), or a pair of games"
    add("--opening-per", choices=["round", "pair"], help=text)
    add("--seed", type=int, default=1, metavar="N", help="fixes a random order (default: 1)")
    add("--chess960", action="store_true", help="play Chess960")
    add("--names", type=Path, metavar="PATH", help="a table of opening names, or a folder of them")
    add_encoding_argument(parser)


def _add_endings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("ending early").add_argument
    text = "draw a game once both engines score within CP of zero for MOVES moves"
    add("--draw", type=whole_number(), nargs=3, metavar=("AFTER_MOVE", "MOVES", "CP"), help=text)
    text = "end a game once both engines have seen a lead of CP for MOVES moves"
    add("--resign", type=positive_int, nargs=2, metavar=("MOVES", "CP"), help=text)
    add("--one-sided", action="store_true", help="to resign, only the loser need see it")
    add("--max-moves", type=positive_int, metavar="N", help="draw N moves after the opening")
    add("--syzygy", metavar="FOLDERS", help="end a game once these tables know its result")
    add("--syzygy-men", type=whole_number(3, 32), metavar="N", help="and it has at most N men")
    text = "stop when the games show which of these the first engine's lead is"
    add("--sprt", type=finite_float, nargs=2, metavar=("ELO0", "ELO1"), help=text)
    add("--sprt-model", choices=list(LARGEST_BOUND), help="the kind of Elo (default: logistic)")
    text = f"the chances of a false pass and of a false fail (default: {DEFAULT_RISK} each)"
    add("--sprt-risk", type=finite_float, nargs=2, metavar=("ALPHA", "BETA"), help=text)


def _add_results(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("results", "Run the same command again to resume.").add_argument
    add("--pgn", type=Path, metavar="FILE", help="the games, written as they end")
    add("--pgn-info", choices=EXTRAS, nargs="+", default=[], help="more in each move's comment")
    add("--event", default=DEFAULT_EVENT, metavar="NAME", help="for the Event tag")
    add("--site", default="?", metavar="NAME", help="for the Site tag")
    add("--json", type=Path, metavar="FILE", help="the result and the settings")
    add("--plot", type=Path, metavar="FILE", help="a chart of Elo over the games (PNG, SVG or PDF)")
    add("--epd", type=Path, metavar="FILE", help="each game's final position")
    add("--html", type=Path, metavar="FILE", help="a page with the table, the chart and the games")
    add("--overwrite", action="store_true", help="start afresh, replacing an earlier result")


def settings_from(arguments: argparse.Namespace) -> MatchSettings:
    default_limits = EngineLimits(tc=DEFAULT_TIME_CONTROL)
    engines = [parse_engine(words, arguments, default_limits) for words in arguments.engine]
    if len(engines) < 2:
        raise KeelbackError("a match needs two engines or more: give --engine for each")
    if (arguments.gauntlet or 0) >= len(engines):
        raise KeelbackError(f"--gauntlet needs fewer seeds than the {len(engines)} engines")
    if arguments.pin is not None and arguments.scheduler:
        raise KeelbackError("--pin is for this machine's cores, not for --scheduler")
    sprt = _sprt(arguments)
    return MatchSettings(
        engines,
        games=arguments.games or (None if sprt else DEFAULT_GAMES),
        rules=_rules(arguments),
        seeds=arguments.gauntlet,
        opening_per_pair=arguments.opening_per == "pair",
        sprt=sprt,
    )


def _rules(arguments: argparse.Namespace) -> Rules:
    draw = arguments.draw and DrawRule(*arguments.draw)
    if draw and not draw.moves:
        raise KeelbackError("--draw needs MOVES of 1 or more")
    if arguments.one_sided and not arguments.resign:
        raise KeelbackError("--one-sided needs --resign")
    if arguments.syzygy_men and not arguments.syzygy:
        raise KeelbackError("--syzygy-men needs --syzygy")
    return Rules(
        margin=arguments.margin,
        timeout=arguments.timeout,
        draw=draw,
        resign=arguments.resign and ResignRule(*arguments.resign),
        one_sided=arguments.one_sided,
        max_moves=arguments.max_moves,
        syzygy=TablesRule(arguments.syzygy, arguments.syzygy_men) if arguments.syzygy else None,
    )


def _sprt(arguments: argparse.Namespace) -> Sprt | None:
    if not arguments.sprt:
        if arguments.sprt_model or arguments.sprt_risk:
            raise KeelbackError("--sprt-model and --sprt-risk need --sprt")
        return None
    if len(arguments.engine) != 2:
        raise KeelbackError("--sprt compares exactly two engines")
    elo0, elo1 = arguments.sprt
    alpha, beta = arguments.sprt_risk or (DEFAULT_RISK, DEFAULT_RISK)
    return Sprt(elo0, elo1, arguments.sprt_model or "logistic", alpha, beta)
