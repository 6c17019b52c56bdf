"""`keelback tune`: fit the piece-square tables to training games."""

import argparse

from ..common.outputs import check_outputs, write_atomically
from .fitting import add_fitting_arguments, learning_threads, open_dataset, run_with_progress
from .games.shards import shard_paths
from .learning.table_model import TableModel
from .learning.trainer import Trainer

EPOCHS, RATE = 2, 0.02


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_fitting_arguments(parser, EPOCHS, RATE, needs_data=True)


def run(arguments: argparse.Namespace) -> int:
    check_outputs(
        [arguments.out], inputs=shard_paths(arguments.data), overwrite=arguments.overwrite
    )
    model, data = TableModel(learning_threads(arguments)), open_dataset(arguments)
    epochs = arguments.epochs or EPOCHS
    trainer = Trainer(model, data, epochs=epochs, rate=arguments.rate, seed=arguments.seed)
    *_, last = run_with_progress(trainer)
    write_atomically(arguments.out, model.source_code())
    print(
        f"{last}\nwrote {arguments.out}; to use it, put it in place of engine/core/eval/tables.py"
    )
    return 0
