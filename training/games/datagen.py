"""Filling a shard with games, on any number of workers."""

import functools
import itertools
import math
import random
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import chess
import numpy as np

from ...common.errors import KeelbackError
from ...engine.compiled.bridge import position_of
from ...engine.core.board.moves import PIECES
from ...openings.starts import Start, Starts
from ...runners.workers.executor import Executor
from .game import HAS_OPENING, HEADER_WORDS, TrainingGame
from .opening import opening_words, set_up_opening
from .selfplay import SelfPlayer, SelfPlaySettings
from .shards import Batch, Shard, append_batch
from .teacher import Teacher, TeacherSettings

MAX_BATCH_POSITIONS = 20_000  # the most work that a kill can waste, for each worker
MIN_BATCHES = 20  # so that even a tiny shard has games to hold out
USUAL_POSITIONS_A_GAME = 100
MOST_BARREN_BATCHES = 20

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
    last_ply: int  # 0 for whole games


@dataclass(frozen=True)
class BatchTask:
    number: int
    openings: tuple[Start, ...]  # a game for each; with none, games until the batch is full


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


def play_batch(job: Job, task: BatchTask) -> Batch:
    """The same job and task give the same games, whichever worker plays them."""
    player = _player_for(job.source)
    player.forget()
    game = TrainingGame()
    game.initial, game.is_opened = position_of(chess.Board()), bool(task.openings)
    game.scale, game.last_ply = job.scale, job.last_ply
    game.random_state = random.Random(f"{job.seed}/{task.number}").getrandbits(62) + 1
    games, positions = [], 0
    for start in task.openings or itertools.repeat(None):
        games.append(_play_from(start, player, game) if start else _play(player, game))
        positions += game.labels
        if not start and positions >= job.batch_positions:
            break
    content = np.concatenate(games, dtype="<i2").tobytes()
    return Batch(task.number, len(games), positions, content)


def _play(player: GameSource, game: TrainingGame) -> np.ndarray:
    player.play_game(game)
    return np.array(game.data["words"][: game.length])


def _play_from(start: Start, player: GameSource, game: TrainingGame) -> np.ndarray:
    opening = opening_words(start.board())
    if not set_up_opening(game.initial, opening, 0, np.zeros(PIECES, np.int64)):
        raise KeelbackError(f"no training game can start from {start.board().fen()}")
    words = _play(player, game)
    words[1] += HAS_OPENING
    return np.insert(words, HEADER_WORDS, opening)


def _tasks(job: Job, openings: Starts | None) -> Iterator[BatchTask]:
    games = math.ceil(job.batch_positions / USUAL_POSITIONS_A_GAME)
    for number in itertools.count():
        yield BatchTask(number, tuple(itertools.islice(openings or (), games)))


def batch_size_for(positions: int) -> int:
    return max(1, min(MAX_BATCH_POSITIONS, positions // MIN_BATCHES))


def fill_shard(
    shard: Shard, job: Job, openings: Starts | None, positions: int, executor: Executor
) -> Iterator[Batch]:
    """Add the batches that the shard lacks until it has so many positions, yielding each."""
    stored, total = {batch.number for batch in shard.batches}, shard.positions
    lost = set(range(max(stored, default=0))) - stored if shard.damage else set()
    if total >= positions and not lost:
        return
    missing = (task for task in _tasks(job, openings) if task.number not in stored)
    barren = 0  # batches in a row
    for batch in executor.map_unordered(functools.partial(play_batch, job), missing):
        lost.discard(batch.number)
        barren = 0 if batch.positions else barren + 1
        if barren == MOST_BARREN_BATCHES:
            raise KeelbackError("the games from these openings have no position to learn from")
        if barren:
            continue
        append_batch(shard.path, batch)
        yield batch
        total += batch.positions
        if total >= positions and not lost:
            return
