"""`keelback match`: a match or tournament between any engines."""

import argparse
import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...common.charts import check_can_plot
from ...common.errors import KeelbackError
from ...common.outputs import atomic_writer, check_outputs, check_suffix, write_atomically
from ...common.progress import advance, note, progress_bar
from ...common.terminal import say, warn
from ...formats.problems import MAX_SHOWN
from ...openings.names import load_names
from ...openings.starts import Starts
from ...runners.cores import share_out
from ...runners.engine_pool import EngineWorkers, engine_workers
from ...runners.roll_call import call_roll
from . import report
from .arguments import add_arguments, settings_from
from .game import Fixture, PlayedGame, play_game
from .game_pgn import PgnStyle, final_epd
from .journal import Journal, sole_use, state_path
from .match import Match, MatchSettings
from .page import page_pieces
from .plot import plot
from .referee import open_tables

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments)
    cores = [] if arguments.pin is None else share_out(arguments.pin, arguments.concurrency)
    if arguments.syzygy and not arguments.scheduler:
        open_tables(arguments.syzygy)
    starts = Starts(
        arguments.openings,
        seed=arguments.seed,
        in_order=arguments.opening_order == "sequential",
        first=arguments.opening_start or 1,
        plies=arguments.opening_plies,
        chess960=arguments.chess960,
        encoding=arguments.encoding,
    )
    opening_names = load_names(arguments.names, arguments.encoding)
    for problem in opening_names.problems[:MAX_SHOWN]:
        warn(f"skipped {problem}")
    style = PgnStyle(opening_names, arguments.event, arguments.site, arguments.pgn_info)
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
            if not match.is_over:
                starts.say = note
                fixtures = match.fixtures(starts, arguments.check_pvs)
                _play(match, _played(workers, fixtures, cores), style, journal)
        finally:
            _publish(match, arguments, journal)
    return 0


def _describe_openings(arguments: argparse.Namespace, starts: Starts) -> dict[str, Any]:
    return {
        "file": arguments.openings and arguments.openings.name,
        "fingerprint": starts.fingerprint,
        "plies": arguments.opening_plies,
        "seed": arguments.seed,
        "chess960": arguments.chess960,
        "sequential": arguments.opening_order == "sequential",
        "skipped": (arguments.opening_start or 1) - 1,
    }


def _open_journal(arguments: argparse.Namespace, stack: ExitStack) -> Journal | None:
    if arguments.plot:
        check_can_plot(arguments.plot)
    for kind in ("pgn", "json", "epd", "html", "log"):
        check_suffix(getattr(arguments, kind), f".{kind}")
    of_games = [path for path in (arguments.pgn, arguments.epd, arguments.html) if path]
    kinds = ("pgn", "json", "plot", "epd", "html")
    outputs = [path for kind in kinds if (path := getattr(arguments, kind))]
    state = state_path(outputs)
    # Whether an existing file may be replaced is for the journal to say. The log only grows.
    inputs = [arguments.openings, arguments.names, arguments.engines_json]
    check_outputs([*outputs, state, arguments.log], inputs=inputs, overwrite=True)
    if not state:
        if of_games:
            raise KeelbackError(f"cannot keep a match in {of_games[0]}: it is not a plain file")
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


def _played(
    workers: EngineWorkers, fixtures: Iterator[Fixture], free_cores: list[tuple[int, ...]]
) -> Iterator[PlayedGame]:
    """A fixture is drawn only when a worker is free, and so when a share of the cores is."""
    if free_cores:
        fixtures = (replace(fixture, cores=free_cores.pop()) for fixture in fixtures)
    for played in workers.map_unordered(play_game, fixtures):
        if played.fixture.cores:
            free_cores.append(played.fixture.cores)
        yield played


def _play(
    match: Match, games: Iterator[PlayedGame], style: PgnStyle, journal: Journal | None
) -> None:
    done, warnings_shown = len(match.standings.finished), 0
    with progress_bar(match.settings.total_games, "games", done=done) as progress:
        for played in games:
            record, pgn = match.write_up(played, style)
            if journal:
                journal.add(record, pgn)
            match.standings.add(record)
            name = (
                f"Game {record.number}, {played.fixture.white.name} - {played.fixture.black.name}"
            )
            if record.forfeit:
                note(f"{name}: {played.verdict.reason}")
            for _, warning in played.warnings[: MAX_SHOWN - warnings_shown]:
                note(f"{name}: {warning}")
                warnings_shown += 1
            advance(progress, text=report.brief(match))
            if match.accepted:
                return


def _write_json(match: Match, path: Path | None) -> None:
    if path:
        write_atomically(path, json.dumps(report.to_json(match), indent=2) + "\n")


def _publish(match: Match, arguments: argparse.Namespace, journal: Journal | None) -> None:
    _write_json(match, arguments.json)
    if arguments.plot:
        plot(match, arguments.plot)
    if journal and arguments.epd:
        write_atomically(arguments.epd, "".join(map(final_epd, journal.parsed_games())))
    if journal and arguments.html and match.standings.finished:
        with atomic_writer(arguments.html) as file:
            for piece in page_pieces(match, journal.parsed_games(), arguments.event):
                file.write(piece.encode("utf-8", "replace"))
    if match.standings.finished:
        say(report.summary(match))
