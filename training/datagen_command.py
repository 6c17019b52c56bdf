"""`keelback datagen`: generate training games."""

import argparse
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

import filelock

from ..common.arguments import add_encoding_argument, positive_int, whole_number
from ..common.cores import usable_cores
from ..common.errors import KeelbackError
from ..common.progress import progress_bar
from ..common.terminal import warn
from ..engine.compiled.network import SHIPPED_NETWORK, load_network
from ..engine.core.eval.architecture import SCORE_SCALE
from ..openings.starts import Starts
from ..runners.engine_flags import split_setting
from ..runners.workers.executor import add_executor_arguments, open_executor
from .games.datagen import Job, Source, batch_size_for, close_players, fill_shard
from .games.game import MAX_GAME_PLIES, MAX_RANDOM_PLIES
from .games.lessons import MAX_LABEL, MAX_LINES
from .games.selfplay import SelfPlaySettings
from .games.shards import SUFFIX, open_shard
from .games.teacher import TEACHER_SCALE, Teacher, TeacherSettings

SELF_PLAY_NODES = 1000
PLIES = 2 * MAX_RANDOM_PLIES, MAX_GAME_PLIES  # the least and the most
TEACHER_DEPTH = 1
TEACHER_LINES = 6
SELF_PLAY_FLAGS = ("evaluation", "eval_file")
TEACHER_FLAGS = ("depth", "lines", "scale", "option", "play_to_win")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="where the shard goes; run again to go on with it")
    add(
        "--positions", type=positive_int, required=True, metavar="N", help="how many it should have"
    )
    add("--seed", type=whole_number(), default=1, help="each seed has its own games and shard")
    add("--nodes", type=positive_int, metavar="N", help=f"a move (self-play: {SELF_PLAY_NODES})")
    text = "start from these, and not with random moves: EPD, FEN lines, PGN or a Polyglot .bin"
    add("--openings", type=Path, metavar="FILE", help=text)
    add("--plies", type=whole_number(*PLIES), metavar="N", help="stop each game after so many")
    add_encoding_argument(parser)
    add_executor_arguments(parser, usable_cores())

    add = parser.add_argument_group("self-play").add_argument
    add("--evaluation", choices=("nnue", "pst"), help="what Keelback plays with (default: nnue)")
    add("--eval-file", type=Path, metavar="FILE", help="a network, instead of the shipped one")

    add = parser.add_argument_group("with a teacher").add_argument
    add("--teacher", metavar="COMMAND", help="the UCI engine that plays and labels")
    add("--depth", type=positive_int, metavar="N", help=f"plies a move (default: {TEACHER_DEPTH})")
    add("--lines", type=positive_int, metavar="N", help=f"its MultiPV (default: {TEACHER_LINES})")
    add(
        "--scale",
        type=positive_int,
        metavar="CP",
        help=f"its 73%% score (default: {TEACHER_SCALE})",
    )
    add("--option", action="append", metavar="NAME=VALUE", help="set one of its UCI options")
    add("--play-to-win", action="store_true", help="do not steer most games to stay close")


def run(arguments: argparse.Namespace) -> int:
    for flag in SELF_PLAY_FLAGS if arguments.teacher else TEACHER_FLAGS:
        if getattr(arguments, flag):
            when = "with" if arguments.teacher else "without"
            raise KeelbackError(f"--{flag.replace('_', '-')} has no meaning {when} --teacher")
    source, description = (_teacher if arguments.teacher else _self_play)(arguments)
    openings, batch_size = None, batch_size_for(arguments.positions)
    if arguments.openings:
        openings = Starts(
            arguments.openings, seed=arguments.seed, encoding=arguments.encoding, names_flags=False
        )
        description["openings"] = openings.fingerprint
    if arguments.plies:
        description["plies"] = arguments.plies
    job = Job(source, description["scale"], arguments.seed, batch_size, arguments.plies or 0)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    path = arguments.folder / f"seed-{arguments.seed}{SUFFIX}"
    try:
        lock = filelock.FileLock(path.with_suffix(".lock")).acquire(timeout=0)
    except filelock.Timeout:
        raise KeelbackError(f"another run is writing {path}: choose another --seed") from None
    with lock:
        shard = open_shard(path, description | {"seed": arguments.seed})
        for damage in shard.damage:
            warn(f"{path} was damaged: {damage}. What was lost is made again")
        with (
            open_executor(
                arguments.concurrency, arguments.scheduler, cleanup=close_players
            ) as pool,
            progress_bar(arguments.positions, "positions", done=shard.positions) as progress,
        ):
            for batch in fill_shard(shard, job, openings, arguments.positions, pool):
                progress.update(batch.positions)
    print(f"{path} has {progress.n:,} positions")
    return 0


def _self_play(arguments: argparse.Namespace) -> tuple[Source, dict[str, Any]]:
    network, evaluation = None, "pst"
    if arguments.evaluation != "pst":
        path = arguments.eval_file or SHIPPED_NETWORK
        load_network(path)  # a bad file is reported here, by name, and not by a worker
        network = path.read_bytes()
        evaluation = f"the network with CRC-32 {zlib.crc32(network):08x}"
    elif arguments.eval_file:
        raise KeelbackError("--eval-file has no meaning with --evaluation pst")
    nodes = arguments.nodes or SELF_PLAY_NODES
    description = {"source": "self-play", "evaluation": evaluation, "limit": f"nodes {nodes}"}
    return SelfPlaySettings(nodes, network), description | {"scale": SCORE_SCALE}


def _teacher(arguments: argparse.Namespace) -> tuple[Source, dict[str, Any]]:
    lines, scale = arguments.lines or TEACHER_LINES, arguments.scale or TEACHER_SCALE
    if lines > MAX_LINES or scale > MAX_LABEL:
        raise KeelbackError(f"--lines can be at most {MAX_LINES}, and --scale {MAX_LABEL}")
    limits = {"depth": arguments.depth, "nodes": arguments.nodes}
    limit = " ".join(f"{name} {value}" for name, value in limits.items() if value)
    options = tuple(map(split_setting, arguments.option or ()))
    limit = limit or f"depth {TEACHER_DEPTH}"
    settings = TeacherSettings(arguments.teacher, options, limit, lines, not arguments.play_to_win)
    with closing(Teacher(settings)) as teacher:
        description = {"source": teacher.name, "options": dict(options), "limit": limit}
    if settings.keeps_close:
        description["steering"] = "close"
    return settings, description | {"lines": lines, "scale": scale}
