"""Filling a shard with games, on any number of workers."""

import functools
import itertools
import random
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import chess

from ...engine.compiled.bridge import position_of
from ...runners.workers.executor import Executor
from .game import TrainingGame
from .selfplay import SelfPlayer, SelfPlaySettings
from .shards import Batch, Shard, append_batch
from .teacher import Teacher, TeacherSettings

MAX_BATCH_POSITIONS = 20_000  # the most work that a kill can waste, for each worker
MIN_BATCHES = 20  # so that even a tiny shard has games to hold out

Source = SelfPlaySettings | TeacherSettings


class GameSource(Protocol):
    def forget(self) -> None: ...
    def play_game(self, game: TrainingGame) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Job:
    source: Source
    scale: int
    seed: int
    batch_positions: int


# Those of this worker process. A Dask worker plays on several threads, and each needs its own.
_players: dict[tuple[int, Source], GameSource] = {}


def _player_for(source: Source) -> GameSource:
    key = threading.get_ident(), source
    if key not in _players:
        if isinstance(source, TeacherSettings):
            _players[key] = Teacher(source)
        else:
            _players[key] = SelfPlayer(source)
    return _players[key]


def close_players() -> None:
    while _players:
        _players.popitem()[1].close()


def play_batch(job: Job, number: int) -> Batch:
    """The same job and number give the same games, whichever worker plays them."""
    player = _player_for(job.source)
    player.forget()
    game = TrainingGame()
    game.initial = position_of(chess.Board())
    game.scale = job.scale
    game.random_state = random.Random(f"{job.seed}/{number}").getrandbits(62) + 1
    games, positions = [], 0
    while positions < job.batch_positions:
        player.play_game(game)
        games.append(game.data["words"][: game.length].astype("<i2").tobytes())
        positions += game.labels
    return Batch(number, len(games), positions, b"".join(games))


def batch_size_for(positions: int) -> int:
    return max(1, min(MAX_BATCH_POSITIONS, positions // MIN_BATCHES))


def fill_shard(shard: Shard, job: Job, positions: int, executor: Executor) -> Iterator[Batch]:
    """Add the batches that the shard lacks until it has so many positions, yielding each."""
    stored, total = {batch.number for batch in shard.batches}, shard.positions
    lost = set(range(max(stored, default=0))) - stored if shard.damage else set()
    if total >= positions and not lost:
        return
    missing = (number for number in itertools.count() if number not in stored)
    for batch in executor.map_unordered(functools.partial(play_batch, job), missing):
        append_batch(shard.path, batch)
        yield batch
        total += batch.positions
        lost.discard(batch.number)
        if total >= positions and not lost:
            return
