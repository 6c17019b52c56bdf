"""`keelback train`: train a network on stored games, on a teacher's fresh positions, or on both."""

import argparse
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..common.arguments import positive_int
from ..common.charts import chart, check_can_plot
from ..common.errors import KeelbackError
from ..common.outputs import check_outputs
from ..common.terminal import warn
from ..engine.compiled.network import DeepNetwork, load_network, save_network
from .fitting import (
    add_fitting_arguments,
    learning_threads,
    open_dataset,
    read_starts,
    run_with_progress,
)
from .games.lessons import MAX_LABEL
from .games.shards import shard_paths
from .games.teacher import TEACHER_SCALE
from .labelling.stream import FreshPositions, Mixture, Stream
from .labelling.teacher_file import load_teacher
from .learning.checkpoint import HasLayers, restore_checkpoint, save_checkpoint
from .learning.layers import AnyLayers, DeepLayers, Layers, grown, random_deep_layers, random_layers
from .learning.network_model import NetworkModel
from .learning.trainer import Data, Descent, Report, Trainer
from .rounding import with_output_rounded
from .splitting import with_neurons_split

EPOCHS, RATE = 4, 0.008
WIDTH, KING_BUCKETS, BUCKETS = 512, 1, 8


class Setup(NamedTuple):
    trainer: Descent
    model: HasLayers
    held_out: np.ndarray
    sources: dict[str, object]  # what a resumed run must agree on


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_fitting_arguments(parser, EPOCHS, RATE, needs_data=False)
    add = parser.add_argument
    add("--plot", type=Path, metavar="FILE", help="draw the losses (.png, .svg or .pdf)")

    add = parser.add_argument_group("the network").add_argument
    add("--start-from", type=Path, metavar="FILE", help="a network to go on with, or to grow")
    add("--deep", action="store_true", help="give a new one two small layers before its output")
    add("--split", action="store_true", help="replace its idle neurons with halves of busy ones")
    for flag, meaning, default in (
        ("--width", "hidden neurons", WIDTH),
        ("--king-buckets", "sets of hidden weights: 1 to 16, or 24", KING_BUCKETS),
        ("--buckets", "sets of output weights: 1 to 8, or 24, 40 ... 120", BUCKETS),
    ):
        text = f"{meaning} (default: {default}, or those of --start-from)"
        add(flag, type=positive_int, metavar="N", help=text)

    add = parser.add_argument_group("fresh positions, instead of shards or with them").add_argument
    add("--teacher-network", type=Path, metavar="FILE", help="of Stockfish 15.1 or 17")
    text = f"the teacher's 73%% score (default: {TEACHER_SCALE})"
    add("--scale", type=positive_int, metavar="CP", help=text)
    text = "stored games, from which most games then branch off"
    add("--starts", type=Path, nargs="+", default=[], metavar="SHARD", help=text)
    add("--gpu", action="store_true", help="play, label and learn on an NVIDIA GPU")


def run(arguments: argparse.Namespace) -> int:
    _check_sources(arguments)
    out: Path = arguments.out
    shards = shard_paths([*arguments.data, *arguments.starts])
    inputs = [*shards, arguments.start_from, arguments.teacher_network]
    checkpoint = out.parent / f"{out.name}.checkpoint"
    check_outputs([out, arguments.plot, checkpoint], inputs=inputs, overwrite=True)
    for output in filter(None, [out, arguments.plot]):
        # The run that left the checkpoint had leave to replace what was there before it.
        if not _is_older(output, checkpoint):
            check_outputs([output], overwrite=arguments.overwrite)
    if arguments.plot:
        check_can_plot(arguments.plot)
    layers, start = _first_layers(arguments)
    epochs = arguments.epochs or (EPOCHS if arguments.data else 1)
    trainer, model, held_out, sources = (
        _on_gpu(arguments, layers) if arguments.gpu else _on_processor(arguments, layers, epochs)
    )

    settings = {
        "deep": isinstance(layers, DeepLayers),
        "width": layers.hidden.shape[-1],
        "king_buckets": len(layers.hidden),
        "buckets": len(layers.output),
        "start_from": start,
        "split": arguments.split,
        "gpu": arguments.gpu,
        **sources,
        "epochs": epochs,
        "positions": trainer.total_positions // epochs,
    } | {name: getattr(arguments, name) for name in ("rate", "result_weight", "seed", "scale")}
    if checkpoint.exists():
        try:
            restore_checkpoint(checkpoint, trainer, model, settings)
            print(f"going on from {checkpoint}")
        except KeelbackError as error:
            if not arguments.overwrite:
                raise KeelbackError(f"{error}: add --overwrite to start again") from None
            warn(f"{error}, so the training starts again")
    for _ in run_with_progress(trainer):
        save_checkpoint(checkpoint, trainer, model, settings)

    layers = model.layers()
    if isinstance(layers, Layers):
        layers = with_output_rounded(layers, held_out)
    save_network(layers.quantised(), out)
    checkpoint.unlink()
    if arguments.plot:
        _plot(trainer.reports, arguments.plot)
    print(f"{trainer.reports[-1]}\nwrote {out}; the UCI option EvalFile loads it")
    return 0


def _is_older(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.stat().st_mtime < second.stat().st_mtime


def _check_sources(arguments: argparse.Namespace) -> None:
    if arguments.gpu and (arguments.data or not arguments.teacher_network):
        raise KeelbackError("--gpu learns only from --teacher-network, and not from shards")
    if not arguments.teacher_network:
        if not arguments.data:
            raise KeelbackError("there is nothing to learn from: name shards, or --teacher-network")
        for flag in "scale", "starts":
            if getattr(arguments, flag):
                raise KeelbackError(f"--{flag} has no meaning without --teacher-network")
    elif not arguments.data:
        if not arguments.positions:
            raise KeelbackError("--teacher-network needs --positions, to say how many to make")
        if arguments.epochs:
            raise KeelbackError("--epochs has no meaning without shards: no position is used twice")
    if (arguments.scale or 0) > MAX_LABEL:
        raise KeelbackError(f"--scale can be at most {MAX_LABEL}")


def _first_layers(arguments: argparse.Namespace) -> tuple[AnyLayers, str | None]:
    """The weights to begin with, and what tells their file from any other."""
    start = arguments.start_from and load_network(arguments.start_from)
    if arguments.split and (not start or isinstance(start, DeepNetwork)):
        raise KeelbackError("--split needs --start-from, with a network that has a single layer")
    width = arguments.width or (start.width if start else WIDTH)
    king_buckets = arguments.king_buckets or (start.king_buckets if start else KING_BUCKETS)
    buckets = arguments.buckets or (start.output_buckets if start else BUCKETS)
    if not start:
        new_layers = random_deep_layers if arguments.deep else random_layers
        return new_layers(width, king_buckets, buckets, arguments.seed), None
    if arguments.deep and not isinstance(start, DeepNetwork):
        raise KeelbackError(
            f"{arguments.start_from} has a single layer, and cannot be made deep: "
            "leave out --deep to go on with it, or --start-from to begin a deep network"
        )
    checksum = zlib.crc32(arguments.start_from.read_bytes())
    return grown(start, width, king_buckets, buckets, arguments.seed), f"CRC-32 {checksum:08x}"


def _on_processor(arguments: argparse.Namespace, layers: AnyLayers, epochs: int) -> Setup:
    sources: dict[str, object] = {"teacher": None, "starts": 0}
    data: Data
    if arguments.teacher_network:
        fresh, sources = _fresh_positions(arguments)
        stored = arguments.data and open_dataset(arguments)
        data = Mixture(fresh, stored) if stored else Stream(fresh, arguments.positions)
    else:
        data = open_dataset(arguments)
    if arguments.split and isinstance(layers, Layers):
        layers = with_neurons_split(layers, data.held_out, arguments.seed)
    model = NetworkModel(layers, learning_threads(arguments))
    trainer = Trainer(model, data, epochs=epochs, rate=arguments.rate, seed=arguments.seed)
    return Setup(trainer, model, data.held_out, sources)


def _on_gpu(arguments: argparse.Namespace, layers: AnyLayers) -> Setup:
    try:
        from .gpu.launch import usable_gpu
        from .gpu.model import GpuModel
        from .gpu.stream import GpuStream
        from .gpu.trainer import GpuTrainer
    except ImportError as error:
        raise KeelbackError(f"--gpu needs the extra of that name, keelback[gpu]: {error}") from None
    device = usable_gpu()
    fresh, sources = _fresh_positions(arguments)
    data = GpuStream(fresh, arguments.positions, device)
    held_out = data.held_out_samples
    if arguments.split and isinstance(layers, Layers):
        layers = with_neurons_split(layers, held_out, arguments.seed)
    model = GpuModel(layers, device)
    trainer = GpuTrainer(model, data, rate=arguments.rate, seed=arguments.seed)
    return Setup(trainer, model, held_out, sources)


def _fresh_positions(arguments: argparse.Namespace) -> tuple[FreshPositions, dict[str, object]]:
    teacher, name = load_teacher(arguments.teacher_network)
    print(f"the teacher is {name}", flush=True)
    starts = read_starts(arguments.starts)
    fresh = FreshPositions(teacher, arguments.scale or TEACHER_SCALE, arguments.threads, starts)
    return fresh, {"teacher": name, "starts": len(starts.learnt)}


def _plot(reports: Sequence[Report], path: Path) -> None:
    millions = [report.positions / 1e6 for report in reports]
    with chart(path) as axes:
        axes.plot(millions, [each.training_loss for each in reports], ".-", label="training")
        axes.plot(millions, [each.held_out_loss for each in reports], ".-", label="held-out games")
        axes.set(xlabel="Positions learnt from (millions)", ylabel="Mean squared error")
        axes.set_yscale("log")
        axes.legend()
