"""`keelback tune`: fit the piece-square tables to training games."""

import argparse

from ..engine.outputs import check_outputs, write_atomically
from .fitting import add_fitting_arguments, new_trainer, run_with_progress
from .shards import shard_paths
from .table_model import TableModel

EPOCHS, RATE = 2, 0.02


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_fitting_arguments(parser, EPOCHS, RATE)


def run(arguments: argparse.Namespace) -> int:
    check_outputs(
        [arguments.out], inputs=shard_paths(arguments.data), overwrite=arguments.overwrite
    )
    model = TableModel()
    *_, last = run_with_progress(new_trainer(model, arguments))
    write_atomically(arguments.out, model.source_code())
    print(f"{last}\nwrote {arguments.out}; to use it, put it in place of engine/core/tables.py")
    return 0
