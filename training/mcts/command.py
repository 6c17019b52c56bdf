"""`keelback learn`: teaches the Monte Carlo search to play, from nothing or from alpha-beta."""

import argparse
from pathlib import Path

from ...common.arguments import positive_float, whole_number
from ...common.charts import chart, check_can_plot
from ...common.cores import usable_cores
from ...common.outputs import check_outputs, check_suffix, write_atomically
from ...common.progress import advance, progress_bar
from ...common.terminal import say
from ...engine.compiled.policy_file import load_policy
from ...engine.core.machine.jit import load
from ...runners.workers.executor import add_executor_arguments, open_executor
from .games import play_between, play_itself, play_teacher
from .generations import Course, Grade, Learning

MOST_POSITIONS = 1_000_000  # a generation is held in memory, at 2 GB for this many


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add_number(flag: str, default: int | None, least: int, most: int, meaning: str) -> None:
        meaning += "" if default is None else " (default: %(default)s)"
        add(flag, type=whole_number(least, most), default=default, metavar="N", help=meaning)

    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="the policy, after each generation")
    add_number("--generations", 100, 1, 10**6, "times to play and learn")
    add_number("--positions", 100_000, 1, MOST_POSITIONS, "to learn from in each generation")
    add_number("--playouts", 100, 1, 10**6, "for each move")
    add_number("--rating-games", 200, 0, 10**6, "to measure each generation by")
    add_number("--teacher-depth", None, 1, 20, "learn only the policy, from alpha-beta this deep")
    add_number("--seed", 1, 0, 2**63, "for the first weights and the games")
    meaning = "of learning, at first (default: %(default)s)"
    add("--rate", type=positive_float, default=0.004, help=meaning)
    add("--start-from", type=Path, metavar="FILE", help="a policy, instead of random weights")
    add("--plot", type=Path, metavar="FILE", help="draw Elo by generation: .png, .svg or .pdf")
    add("--overwrite", action="store_true", help="replace outputs that exist")
    add_executor_arguments(parser, usable_cores())


def run(arguments: argparse.Namespace) -> int:
    out, plot = arguments.out, arguments.plot
    checkpoint = Path(f"{out}.checkpoint")
    check_suffix(out, ".policy")
    overwrite = arguments.overwrite or checkpoint.exists()
    check_outputs([out, checkpoint, plot], inputs=[arguments.start_from], overwrite=overwrite)
    if plot:
        check_can_plot(plot)
    course = Course(**{name: getattr(arguments, name) for name in Course.__annotations__})
    learning = Learning(course, arguments.start_from and load_policy(arguments.start_from))
    if checkpoint.exists():
        learning.resume(checkpoint)
    for games in play_teacher if course.teacher_depth else play_itself, play_between:
        load(games)  # once, and not in every worker

    def write_outputs() -> None:
        write_atomically(out, learning.policy().to_bytes())
        if plot:
            _draw(learning.grades, plot)

    with (
        open_executor(arguments.concurrency, arguments.scheduler) as executor,
        progress_bar(course.generations, "generations", len(learning.grades)) as progress,
    ):
        while len(learning.grades) < course.generations:
            grade = learning.advance(executor)
            learning.save(checkpoint)
            write_outputs()
            progress.clear()
            say(f"Generation {len(learning.grades)}: {_in_words(grade, course)}")
            advance(progress)
    write_outputs()
    checkpoint.unlink()
    return 0


def _in_words(grade: Grade, course: Course) -> str:
    parts = [f"policy loss {grade.policy_loss:.4f}"]
    parts += [] if course.teacher_depth else [f"value loss {grade.value_loss:.4f}"]
    parts += [f"Elo {grade.elo:+.0f} +/- {grade.margin:.0f}"] if course.rating_games else []
    return ", ".join(parts)


def _draw(grades: list[Grade], path: Path) -> None:
    grades, numbers = [Grade(0, 0, 0, 0), *grades], range(len(grades) + 1)
    with chart(path) as axes:
        axes.plot(numbers, [grade.elo for grade in grades])
        low, high = ([grade.elo + sign * grade.margin for grade in grades] for sign in (-1, 1))
        axes.fill_between(numbers, low, high, alpha=0.2)
        axes.set(xlabel="Generation", ylabel="Elo over the first, at equal playouts (95%)")
