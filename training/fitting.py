"""What `keelback tune` and `keelback train` share: their flags, and running a trainer on show."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ..common.arguments import non_negative_float, positive_float, positive_int, whole_number
from ..common.cores import usable_cores
from ..common.errors import KeelbackError
from ..common.progress import advance, progress_bar
from ..common.terminal import warn
from .games.dataset import Dataset
from .games.shards import Shard, read_shard, shard_paths
from .labelling.stored_starts import NO_STARTS, StoredStarts, close_positions
from .learning.trainer import Descent, Report

RESULT_WEIGHT = 0.1
MOST_STARTS = 20_000_000  # 1 GB
MAX_THREADS = 8  # a step is too small to be worth sharing out further


def add_fitting_arguments(
    parser: argparse.ArgumentParser, epochs: int, rate: float, *, needs_data: bool
) -> None:
    add, default = parser.add_argument, " (default: %(default)s)"
    add("data", type=Path, nargs="+" if needs_data else "*", help="shards, or folders of them")
    add("--out", type=Path, required=True, metavar="FILE", help="where the result goes")
    add("--overwrite", action="store_true", help="replace an earlier result")
    add("--positions", type=positive_int, metavar="N", help="learn from only so many")
    add("--epochs", type=positive_int, metavar="N", help=f"passes over shards (default: {epochs})")
    add("--rate", type=positive_float, default=rate, help="peak learning rate" + default)
    add(
        "--result-weight",
        type=non_negative_float,
        default=RESULT_WEIGHT,
        metavar="SHARE",
        help="how much of a target is the game's result, and not the score" + default,
    )
    add("--seed", type=whole_number(), default=1, help="for the first weights and the shuffling")
    add("--threads", type=positive_int, default=usable_cores(), metavar="N")


def learning_threads(arguments: argparse.Namespace) -> int:
    return min(int(arguments.threads), MAX_THREADS)


def open_dataset(arguments: argparse.Namespace) -> Dataset:
    if arguments.result_weight > 1:
        raise KeelbackError(f"--result-weight must be from 0 to 1, not {arguments.result_weight:g}")
    data = Dataset(_read_shards(arguments.data), arguments.positions, arguments.result_weight)
    print(
        f"{data.positions:,} positions from {data.games:,} games; {len(data.held_out):,} held out"
    )
    return data


def read_starts(paths: list[Path]) -> StoredStarts:
    if not paths:
        return NO_STARTS
    starts = close_positions(Dataset(_read_shards(paths), MOST_STARTS, result_weight=0))
    if not len(starts.learnt):
        raise KeelbackError("--starts has no position that is still undecided")
    print(f"{len(starts.learnt):,} positions to start from")
    return starts


def _read_shards(paths: list[Path]) -> list[Shard]:
    shards = [read_shard(path) for path in shard_paths(paths)]
    for shard in shards:
        for damage in shard.damage:
            warn(f"{shard.path} is damaged: {damage}. That is skipped; `datagen` makes it again")
    return shards


def run_with_progress(trainer: Descent) -> Iterator[Report]:
    with progress_bar(trainer.total_positions, "positions", trainer.positions_done) as progress:
        losses = ""

        def show(done: int) -> None:
            advance(progress, done - progress.n, losses)

        for report in trainer.run(show):
            losses = str(report)
            yield report
