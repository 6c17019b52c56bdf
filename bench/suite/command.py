"""`keelback epd`: a test suite, on any UCI engine."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from ...common.arguments import add_encoding_argument
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs, check_suffix, write_atomically
from ...common.progress import advance, progress_bar
from ...common.terminal import say
from ...runners.engine_flags import add_engine_arguments, parse_engine
from ...runners.engine_pool import engine_workers
from ...runners.engine_spec import EngineLimits, EngineSpec
from ...runners.roll_call import call_roll
from ...runners.workers.executor import add_executor_arguments
from . import report
from .answers import Answer, Question, ask
from .puzzles import read_suite

DEFAULT_LIMITS = EngineLimits(movetime=1000)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", type=Path, metavar="FILE", help="EPD with bm, am, dm, bm #N or STS points")
    add(
        "--engine",
        action="append",
        nargs="+",
        metavar=("COMMAND", "KEY=VALUE"),
        help=f"as for `keelback match` (default: keelback {DEFAULT_LIMITS})",
    )
    add_encoding_argument(parser)
    add_engine_arguments(parser)
    add_executor_arguments(parser)
    add("--json", type=Path, metavar="FILE", help="write the totals and every answer")
    add("--overwrite", action="store_true", help="replace that file if it exists")


def run(arguments: argparse.Namespace) -> int:
    engine = _engine(arguments)
    check_suffix(arguments.json, ".json")
    check_suffix(arguments.log, ".log")
    inputs = [arguments.suite, arguments.engines_json]
    check_outputs([arguments.json, arguments.log], inputs=inputs, overwrite=True)  # the log grows
    check_outputs([arguments.json], overwrite=arguments.overwrite)
    puzzles, skipped = read_suite(arguments.suite, arguments.encoding)
    answers: list[Answer] = []
    with engine_workers(arguments.concurrency, arguments.scheduler) as workers:
        chess960 = any(puzzle.board.chess960 for puzzle in puzzles)
        (engine,) = call_roll(workers, [engine], chess960)
        questions = (Question(engine, puzzle, arguments.timeout) for puzzle in puzzles)
        try:
            with progress_bar(len(puzzles), "positions") as progress:
                solved = 0
                for answer in workers.map_unordered(ask, questions):
                    answers.append(answer)
                    solved += answer.is_solved
                    advance(progress, text=f"{solved} solved")
        finally:
            if answers:  # even those of an interrupted run are worth having
                _publish(arguments, engine, answers, skipped, len(answers) == len(puzzles))
    return 0


def _engine(arguments: argparse.Namespace) -> EngineSpec:
    words, *others = arguments.engine or [["keelback"]]
    if others:
        raise KeelbackError("a suite runs on one engine at a time")
    engine = parse_engine(words, arguments, DEFAULT_LIMITS)
    if engine.limits.tc or engine.ponder:
        raise KeelbackError("a suite has no clock and no pondering: use movetime, nodes or depth")
    return replace(engine, optional=frozenset())  # there is no other engine for an option to be for


def _publish(
    arguments: argparse.Namespace,
    engine: EngineSpec,
    answers: list[Answer],
    skipped: int,
    finished: bool,
) -> None:
    answers.sort(key=lambda answer: answer.puzzle.line)
    if arguments.json:
        result = report.to_json(answers) | {
            "finished": finished,
            "skipped_lines": skipped,
            "settings": {"suite": arguments.suite.name, "engine": engine.to_json()},
        }
        write_atomically(arguments.json, json.dumps(result, indent=2) + "\n")
    say(report.summary(answers))
    say(f"Engine    {engine.name}, {engine.limits}")
