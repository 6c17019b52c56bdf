"""`keelback spsa`: tunes the numbers of the search by games."""

import argparse
import fnmatch
import itertools
import math
import time
from dataclasses import asdict, astuple
from pathlib import Path

from ...common.arguments import positive_float
from ...common.charts import chart, check_can_plot
from ...common.errors import KeelbackError
from ...common.outputs import check_outputs
from ...common.progress import advance, progress_bar
from ...common.table import format_table
from ...common.terminal import say
from ...engine.core.machine.tunables import TUNABLES
from ...runners.workers.executor import open_executor
from .pairs import PairTask, add_pair_arguments, boards_of, pace_of, play_pair, starts_of
from .spsa import DEFAULT_RATE, Tune

SAVE_SECONDS = 10
LINES_NAMED = 10  # in the plot: those that have moved furthest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="numbers to tune, or patterns such as 'LMR_*'")
    add("--list", action="store_true", help="only print them, in the form that OpenBench reads")
    meaning = "kept up to date; the same command resumes from it (default: %(default)s)"
    add("--state", type=Path, default=Path("spsa.json"), metavar="FILE", help=meaning)
    meaning = "steps moved for a game won, at the end of the run (default: %(default)s)"
    add("--rate", type=positive_float, default=DEFAULT_RATE, help=meaning)
    add("--plot", type=Path, metavar="FILE", help="draw how the values moved: .png, .svg or .pdf")
    add("--overwrite", action="store_true", help="replace a plot that exists")
    add_pair_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    names = _chosen(arguments)
    if arguments.list:
        for name in names:
            say(", ".join(map(str, [name, "int", *astuple(TUNABLES[name]), arguments.rate])))
        return 0
    is_resumed = arguments.state.exists()
    outputs, overwrite = [arguments.state, arguments.plot], arguments.overwrite or is_resumed
    check_outputs(outputs, inputs=[arguments.openings], overwrite=overwrite)
    if arguments.plot:
        check_can_plot(arguments.plot)
    pace, starts, count = pace_of(arguments), starts_of(arguments), math.ceil(arguments.games / 2)
    plan = {"pairs": count, "names": names, "seed": arguments.seed, "rate": arguments.rate}
    plan |= asdict(pace) | {"openings": starts.fingerprint}
    tune = Tune(plan, {name: TUNABLES[name].default for name in names})
    if is_resumed:
        tune.resume(arguments.state)
    boards = itertools.islice(enumerate(boards_of(starts)), tune.pairs_done, count)
    tasks = (PairTask(number, board, pace, *tune.rivals(number)) for number, board in boards)

    saved = -math.inf
    try:
        with (
            open_executor(arguments.concurrency, arguments.scheduler) as executor,
            progress_bar(2 * count, "games", 2 * tune.pairs_done) as progress,
        ):
            for task, half_points in executor.map_unordered(play_pair, tasks):
                tune.learn(task.number, task.first, task.second, half_points)
                advance(progress, 2)
                if time.monotonic() > saved + SAVE_SECONDS:
                    tune.save(arguments.state)
                    saved = time.monotonic()
    finally:
        if tune.pairs_done:
            tune.save(arguments.state)
            _report(tune, arguments.plot)
    return 0


def _chosen(arguments: argparse.Namespace) -> list[str]:
    if not arguments.names:  # at fixed nodes, the clock's numbers could only drift
        is_timed = arguments.tc or arguments.list
        return [name for name in TUNABLES if is_timed or not name.startswith("CLOCK_")]
    chosen = set()
    for pattern in arguments.names:
        if not (found := fnmatch.filter(TUNABLES, pattern.upper())):
            raise KeelbackError(f"nothing in `keelback spsa --list` is called {pattern}")
        chosen.update(found)
    return [name for name in TUNABLES if name in chosen]


def _steps_moved(name: str, value: float) -> float:
    return (value - TUNABLES[name].default) / TUNABLES[name].step


def _report(tune: Tune, plot: Path | None) -> None:
    rows = [["Name", "Default", "Tuned", "Steps"]]
    for name, value in tune.values.items():
        figures = [str(TUNABLES[name].default), str(round(value))]
        rows.append([name, *figures, f"{_steps_moved(name, value):+.2f}"])
    say(f"{format_table(rows)}\n\nAfter {2 * tune.pairs_done:,} games. To test the result:")
    changed = [f"{name}={tuned}" for name, default, tuned, _ in rows[1:] if tuned != default]
    say(" ".join(["keelback duel", *changed]))
    if not plot:
        return
    by_distance = sorted(tune.values, key=lambda name: -abs(_steps_moved(name, tune.values[name])))
    with chart(plot) as axes:
        for column, name in enumerate(tune.values):
            games = [0, *(games for games, _ in tune.history)]
            steps = [0, *(_steps_moved(name, row[column]) for _, row in tune.history)]
            if name in by_distance[:LINES_NAMED]:
                axes.plot(games, steps, label=name)
            else:
                axes.plot(games, steps, color="lightgrey", zorder=1)
        axes.set(xlabel="Games", ylabel="Steps from the default")
        axes.legend(fontsize="x-small", loc="center left", bbox_to_anchor=(1, 0.5))
