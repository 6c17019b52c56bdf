"""Teach a new instinct: `python -m keelback.training.fit_instinct --out FILE`."""

import argparse
import sys
from pathlib import Path

from ..common.arguments import whole_number
from ..common.errors import KeelbackError
from ..common.outputs import check_outputs, write_atomically
from ..common.progress import advance, progress_bar
from ..common.terminal import say
from ..engine.compiled.instinct_file import bytes_of
from .fitting import read_starts
from .instinct.drills import make_drills
from .instinct.learning import new_novice, quantised, teach

MOST_POSITIONS = 100_000_000  # they are held in memory, at 448 bytes each


def parse_arguments() -> argparse.Namespace:
    def add_number(flag: str, default: int, least: int, most: int, meaning: str) -> None:
        meaning += " (default: %(default)s)"
        add(flag, type=whole_number(least, most), default=default, metavar="N", help=meaning)

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="the instinct")
    add("--starts", type=Path, nargs="+", default=[], metavar="SHARD", help="games to branch off")
    add_number("--positions", 5_000_000, 1, MOST_POSITIONS, "to learn from")
    add_number("--depth", 3, 1, 20, "to which each of their moves is searched")
    add_number("--epochs", 5, 1, 1000, "passes over them")
    add_number("--seed", 1, 0, 2**63, "for the first weights and the games")
    add("--overwrite", action="store_true", help="replace the output if it exists")
    return parser.parse_args()


def run(arguments: argparse.Namespace) -> None:
    check_outputs([arguments.out], inputs=arguments.starts, overwrite=arguments.overwrite)
    starts, count, seed = read_starts(arguments.starts).learnt, arguments.positions, arguments.seed
    with progress_bar(count, "positions") as bar:
        drills = make_drills(starts, count, arguments.depth, seed, lambda n: advance(bar, n))
    novice = new_novice(seed)
    for epoch, loss in enumerate(teach(novice, drills, arguments.epochs, seed), 1):
        say(f"Epoch {epoch}: loss {loss:.4f}")
    write_atomically(arguments.out, bytes_of(quantised(novice)))


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except KeelbackError as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("there is too little memory for so many --positions")
