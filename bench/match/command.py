"""`keelback match`: a match or tournament between any UCI engines."""

import argparse
import json
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...common.arguments import (
    add_encoding_argument,
    finite_float,
    non_negative_float,
    positive_int,
    whole_number,
)
from ...common.charts import check_can_plot
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs, write_atomically
from ...common.progress import advance, note, progress_bar
from ...common.terminal import say, warn
from ...formats.problems import MAX_SHOWN
from ...openings.names import OpeningNames, load_names
from ...openings.starts import Starts
from ...runners.engine_pool import EngineWorkers, engine_workers
from ...runners.engine_spec import EngineLimits, add_search_arguments, common_spec, parse_engine
from ...runners.executor import add_executor_arguments
from ...runners.roll_call import call_roll
from ...runners.time_control import TimeControl
from ..stats.sprt import DEFAULT_RISK, LARGEST_BOUND, Sprt
from . import report
from .game import Rules, play_game
from .journal import Journal, sole_use, state_path
from .match import Match, MatchSettings
from .plot import plot
from .referee import DrawRule, ResignRule

DEFAULT_GAMES = 100
DEFAULT_TIME_CONTROL = TimeControl(10, 0.1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--engine",
        action="append",
        nargs="+",
        required=True,
        metavar=("COMMAND", "KEY=VALUE"),
        help="once for each engine; the keys are name, option.NAME, tc, movetime, nodes, depth"
        " and ponder",
    )
    add(
        "--games",
        type=positive_int,
        metavar="N",
        help=f"games for each pairing (default: {DEFAULT_GAMES}, or until --sprt decides)",
    )
    add("--gauntlet", action="store_true", help="only the first engine plays the others")
    add(
        "--tc",
        type=TimeControl.parse,
        help=f"the clock in seconds, like 40/60 or {DEFAULT_TIME_CONTROL} (the default limit)",
    )
    add_search_arguments(parser)
    add("--ponder", action="store_true", help="let engines think on the opponent's time")
    add(
        "--margin",
        type=non_negative_float,
        default=0.0,
        metavar="MS",
        help="milliseconds by which a clock may be overstepped (default: 0)",
    )
    add_executor_arguments(parser)

    add = parser.add_argument_group("openings").add_argument
    add("--openings", type=Path, metavar="FILE", help="EPD, FEN lines, PGN or a Polyglot .bin")
    add("--opening-plies", type=positive_int, metavar="N", help="cut opening lines to this length")
    add("--seed", type=int, default=1, metavar="N", help="fixes their order (default: 1)")
    add("--chess960", action="store_true", help="play Chess960")
    add("--names", type=Path, metavar="PATH", help="a table of opening names, or a folder of them")
    add_encoding_argument(parser)

    add = parser.add_argument_group("ending early").add_argument
    add(
        "--draw",
        type=whole_number(),
        nargs=3,
        metavar=("FROM_MOVE", "MOVES", "CP"),
        help="draw a game once both engines score within CP of zero for MOVES moves",
    )
    add(
        "--resign",
        type=positive_int,
        nargs=2,
        metavar=("MOVES", "CP"),
        help="end a game once both engines agree on a lead of CP for MOVES moves",
    )
    add(
        "--sprt",
        type=finite_float,
        nargs=2,
        metavar=("ELO0", "ELO1"),
        help="stop when the games show which of these the first engine's lead is",
    )
    add("--sprt-model", choices=list(LARGEST_BOUND), help="the kind of Elo (default: logistic)")
    add(
        "--sprt-risk",
        type=finite_float,
        nargs=2,
        metavar=("ALPHA", "BETA"),
        help=f"the chances of a false pass and of a false fail (default: {DEFAULT_RISK} each)",
    )

    add = parser.add_argument_group("results", "Run the same command again to resume.").add_argument
    add("--pgn", type=Path, metavar="FILE", help="the games, written as they end")
    add("--json", type=Path, metavar="FILE", help="the result and the settings")
    add("--plot", type=Path, metavar="FILE", help="a chart of Elo over the games (PNG, SVG or PDF)")
    add("--overwrite", action="store_true", help="start afresh, replacing an earlier result")


def run(arguments: argparse.Namespace) -> int:
    settings = _settings(arguments)
    starts = Starts(
        arguments.openings,
        seed=arguments.seed,
        plies=arguments.opening_plies,
        chess960=arguments.chess960,
        encoding=arguments.encoding,
    )
    opening_names = load_names(arguments.names, arguments.encoding)
    for problem in opening_names.problems[:MAX_SHOWN]:
        warn(f"skipped {problem}")
    with ExitStack() as stack:
        journal = _open_journal(arguments, stack)
        workers = stack.enter_context(engine_workers(arguments.concurrency, arguments.scheduler))
        warn("Starting the engines")
        settings = replace(
            settings,
            engines=call_roll(workers, settings.engines, arguments.chess960),
            openings=_describe_openings(arguments, starts),
        )
        match = _resume(settings, journal)
        if arguments.json and arguments.json.is_file():
            _write_json(match, arguments.json)  # or a kill would leave an old result looking new
        try:
            _play(match, workers, starts, opening_names, journal)
        finally:
            _publish(match, arguments)
    return 0


def _settings(arguments: argparse.Namespace) -> MatchSettings:
    common = common_spec(arguments, EngineLimits(tc=DEFAULT_TIME_CONTROL))
    engines = [parse_engine(words, common) for words in arguments.engine]
    if len(engines) < 2:
        raise KeelbackError("a match needs two engines or more: give --engine for each")
    if arguments.games and arguments.games % 2:
        raise KeelbackError("--games must be even, since each opening is played with both colours")
    draw = arguments.draw and DrawRule(*arguments.draw)
    if draw and not draw.moves:
        raise KeelbackError("--draw needs MOVES of 1 or more")
    resign = arguments.resign and ResignRule(*arguments.resign)
    sprt = _sprt(arguments)
    return MatchSettings(
        engines,
        games=arguments.games or (None if sprt else DEFAULT_GAMES),
        rules=Rules(arguments.margin, arguments.timeout, draw, resign),
        gauntlet=arguments.gauntlet,
        sprt=sprt,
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


def _describe_openings(arguments: argparse.Namespace, starts: Starts) -> dict[str, Any]:
    return {
        "file": arguments.openings and arguments.openings.name,
        "fingerprint": starts.fingerprint,
        "plies": arguments.opening_plies,
        "seed": arguments.seed,
        "chess960": arguments.chess960,
    }


def _open_journal(arguments: argparse.Namespace, stack: ExitStack) -> Journal | None:
    if arguments.plot:
        check_can_plot(arguments.plot)
    outputs = [path for path in (arguments.pgn, arguments.json, arguments.plot) if path]
    state = state_path(outputs)
    # Whether an existing file may be replaced is for the journal to say.
    check_outputs([*outputs, state], inputs=[arguments.openings, arguments.names], overwrite=True)
    if not state:
        if arguments.pgn:
            raise KeelbackError(f"cannot keep a match in {arguments.pgn}: it is not a plain file")
        return None
    stack.enter_context(sole_use(state))
    return Journal(state, outputs, arguments.pgn, arguments.overwrite)


def _resume(settings: MatchSettings, journal: Journal | None) -> Match:
    if not journal:
        return Match(settings)
    # A match may be made longer, but its games must all be played under the same conditions.
    journal.begin({name: value for name, value in settings.to_json().items() if name != "games"})
    if journal.games:
        warn(f"Resuming after the {len(journal.games)} games in {journal.path}")
    return Match(settings, journal.games)


def _play(
    match: Match,
    workers: EngineWorkers,
    starts: Starts,
    opening_names: OpeningNames,
    journal: Journal | None,
) -> None:
    if match.is_over:
        return
    done = len(match.standings.finished)
    with progress_bar(match.settings.total_games, "games", done=done) as progress:
        starts.say = note
        for played in workers.map_unordered(play_game, match.fixtures(starts)):
            record, pgn = match.write_up(played, opening_names)
            if journal:
                journal.add(record, pgn)
            match.standings.add(record)
            if record.forfeit:
                players = f"{played.fixture.white.name} - {played.fixture.black.name}"
                note(f"Game {record.number}, {players}: {played.verdict.reason}")
            advance(progress, text=report.brief(match))
            if match.accepted:
                return


def _write_json(match: Match, path: Path | None) -> None:
    if path:
        write_atomically(path, json.dumps(report.to_json(match), indent=2) + "\n")


def _publish(match: Match, arguments: argparse.Namespace) -> None:
    _write_json(match, arguments.json)
    if arguments.plot:
        plot(match, arguments.plot)
    if match.standings.finished:
        say(report.summary(match))
