"""The `keelback` command. It only dispatches: each command lives beside the code that it runs.

A command's module has `add_arguments(parser)` and `run(arguments) -> int`.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from .common.errors import KeelbackError

COMMANDS = {
    "uci": ("uci.command", "speak UCI on standard input and output (the default)"),
    "warmup": (
        "engine.compiled.warmup_command",
        "compile the engine now, instead of during the first game",
    ),
    "play": ("analysis.play.command", "play a game in the terminal"),
    "analyse": ("analysis.review.command", "analyse a position, or review the games in a PGN"),
    "explain": ("analysis.explain.command", "draw a minimax or alpha-beta search tree"),
    "book": ("openings.book_command", "build a Polyglot opening book from games"),
    "match": ("bench.match.command", "play a match or tournament between UCI engines"),
    "epd": ("bench.suite.command", "run a test suite on a UCI engine"),
    "bench": ("bench.speed.bench_command", "measure nodes a second"),
    "perft": ("bench.speed.perft_command", "count legal move sequences"),
    "datagen": ("training.datagen_command", "generate training games"),
    "tune": ("training.tune_command", "fit the piece-square tables to training games"),
    "train": ("training.train_command", "train a network on training games"),
}
INTERRUPTED = 130  # what shells report for Ctrl-C


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="keelback", description="A UCI chess engine in Python.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported: a GUI must not wait for the others.
        if name == words[0]:
            module = importlib.import_module(f".{module_name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words)


def main() -> int:
    # Keelback does no linear algebra, and each idle BLAS thread costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is no fault
        sys.stdout.reconfigure(errors="replace")
    try:
        arguments = _parse(sys.argv[1:] or ["uci"])
        return int(arguments.run(arguments))
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Keep the flush at exit from complaining too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (KeelbackError, OSError) as error:
        print(f"keelback: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("keelback: interrupted", file=sys.stderr)
        return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main())
