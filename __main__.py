"""The `keelback` command. It only dispatches: each command lives beside the code that it runs.

A command's module has `add_arguments(parser)` and `run(arguments) -> int`.
"""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from .common.errors import KeelbackError
from .common.signals import endings_as_interrupts
from .common.terminal import prepare_streams, warn
from .common.version import VERSION

COMMANDS = {
    "uci": ("uci.command", "speak UCI on standard input and output (the default)"),
    "warmup": ("engine.compiled.warmup_command", "fit the engine to this processor now"),
    "play": ("analysis.play.command", "play a game in the terminal"),
    "analyse": ("analysis.review.command", "analyse a position, or review the games in a PGN"),
    "explain": ("analysis.explain.command", "draw a minimax or alpha-beta search tree"),
    "book": ("openings.book_command", "build a Polyglot opening book, or look into one"),
    "match": ("bench.match.command", "play a match or tournament between engines"),
    "epd": ("bench.suite.command", "run a test suite on a UCI engine"),
    "bench": ("bench.speed.bench_command", "measure nodes a second"),
    "perft": ("bench.speed.perft_command", "count legal move sequences"),
    "datagen": ("training.datagen_command", "generate training games"),
    "tune": ("training.tune_command", "fit the piece-square tables to training games"),
    "train": ("training.train_command", "train a network on training games"),
    "learn": ("training.mcts.command", "teach the Monte Carlo search by self-play"),
    "duel": ("training.tuning.duel_command", "compare two settings of the search by games"),
    "spsa": ("training.tuning.spsa_command", "tune the numbers of the search by games"),
}
KILLED_BY_SIGNAL = 128  # shells report this plus the signal's number


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="keelback", description="A UCI chess engine in Python.")
    parser.add_argument("--version", action="version", version=f"Keelback {VERSION}")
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
    prepare_streams()
    words = sys.argv[1:] or ["uci"]
    if words[0].startswith("genfens "):  # OpenBench gives UCI commands as arguments
        words.insert(0, "uci")
    try:
        # An engine has nothing to save, and a GUI that ends it must not have to wait.
        with nullcontext() if words[0] == "uci" else endings_as_interrupts():
            arguments = _parse(words)
            return int(arguments.run(arguments))
    except BrokenPipeError:  # the reader has gone, as with `| head`
        return _fail("")
    except (KeelbackError, ImportError) as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("there is not enough memory")
    except KeyboardInterrupt as interruption:
        signal_number = getattr(interruption, "signal_number", signal.SIGINT)
        return _fail("interrupted", KILLED_BY_SIGNAL + signal_number)


def _fail(cause: str, status: int = 1) -> int:
    try:
        sys.stdout.flush()
    except OSError:  # keep the flush at exit from complaining too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if cause:
        with suppress(OSError):  # the terminal may have gone
            warn(f"keelback: {cause}")
    return status


if __name__ == "__main__":
    sys.exit(main())
