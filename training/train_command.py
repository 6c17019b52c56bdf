"""`keelback train`: train a network on training games."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..bench.arguments import positive_int
from ..bench.charts import chart, check_can_plot
from ..engine.network import save_network
from ..engine.outputs import check_outputs
from .checkpoint import restore_checkpoint, save_checkpoint
from .fitting import add_fitting_arguments, new_trainer, run_with_progress
from .network_model import NetworkModel
from .shards import shard_paths
from .trainer import Report

EPOCHS, RATE = 4, 0.008
WIDTH, BUCKETS = 512, 8
RESUMED_SETTINGS = ("width", "buckets", "epochs", "rate", "result_weight", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_fitting_arguments(parser, EPOCHS, RATE)
    add, default = parser.add_argument, " (default: %(default)s)"
    add("--width", type=positive_int, default=WIDTH, metavar="N", help="hidden neurons" + default)
    add("--buckets", type=positive_int, default=BUCKETS, metavar="N", help="outputs" + default)
    add("--plot", type=Path, metavar="FILE", help="draw the losses (.png, .svg or .pdf)")


def run(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out
    inputs = shard_paths(arguments.data)
    check_outputs([out, arguments.plot], inputs=inputs, overwrite=arguments.overwrite)
    if arguments.plot:
        check_can_plot(arguments.plot)
    model = NetworkModel(arguments.width, arguments.buckets, arguments.seed)
    trainer = new_trainer(model, arguments)

    checkpoint = out.with_name(f"{out.name}.checkpoint")
    settings = {name: getattr(arguments, name) for name in RESUMED_SETTINGS}
    settings["positions"] = trainer.total_positions // arguments.epochs
    if checkpoint.exists() and not arguments.overwrite:
        restore_checkpoint(checkpoint, trainer, settings)
        print(f"going on from {checkpoint}")
    for _ in run_with_progress(trainer):
        save_checkpoint(checkpoint, trainer, settings)

    save_network(model.quantised(), out)
    checkpoint.unlink()
    if arguments.plot:
        _plot(trainer.reports, arguments.plot)
    print(f"{trainer.reports[-1]}\nwrote {out}; the UCI option EvalFile loads it")
    return 0


def _plot(reports: Sequence[Report], path: Path) -> None:
    millions = [report.positions / 1e6 for report in reports]
    with chart(path) as axes:
        axes.plot(millions, [each.training_loss for each in reports], ".-", label="training")
        axes.plot(millions, [each.held_out_loss for each in reports], ".-", label="held-out games")
        axes.set(xlabel="Positions learnt from (millions)", ylabel="Mean squared error")
        axes.set_yscale("log")
        axes.legend()
