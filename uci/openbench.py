"""The two commands that OpenBench asks of an engine: `bench` and `genfens`."""

import itertools
import random
import re
from collections.abc import Iterator
from pathlib import Path

import chess

from ..common.errors import KeelbackError
from ..engine import benchmark
from ..engine.api import Engine
from ..engine.limits import Limits

GENFENS = re.compile(r"(\d{1,9})\s+seed\s+(-?\d{1,30})(?:\s+book\s+(\S+).*)?")
RANDOM_PLIES = (8, 9)
RANDOM_PLIES_AFTER_BOOK = (2, 3)
JUDGING_NODES = 2000
LARGEST_LEAD = 200  # centipawns; a game from a more lopsided start would teach little
MOST_ATTEMPTS = 200  # then any position will do, for a book may hold only lopsided ones


def bench(text: str) -> Iterator[str]:
    if not re.fullmatch(r"([1-9]\d?)?", text):
        raise KeelbackError("expected bench, or bench DEPTH from 1 to 99")
    engine, tally = Engine(hash_mb=benchmark.HASH_MB), benchmark.Tally()
    for _, line in benchmark.search_each(engine, int(text or benchmark.DEPTH), tally):
        yield line
    yield str(tally)


def genfens(text: str) -> Iterator[str]:
    if not (words := GENFENS.fullmatch(text)):
        raise KeelbackError("expected genfens N seed S book None, or book FILE")
    count, seed, book = int(words[1]), int(words[2]), words[3] or "None"
    starts: Iterator[chess.Board] = itertools.repeat(chess.Board())
    plies, engine, rng = RANDOM_PLIES, Engine(hash_mb=1), random.Random(seed)
    if book.lower() != "none":
        from ..openings.starts import Starts  # its readers are slow to import

        starts = (start.board() for start in Starts(Path(book), seed=seed, names_flags=False))
        plies = RANDOM_PLIES_AFTER_BOOK
    for start in itertools.islice(starts, count):
        yield f"info string genfens {_opening(engine, start, plies, rng).fen()}"


def _opening(
    engine: Engine, start: chess.Board, plies: tuple[int, int], rng: random.Random
) -> chess.Board:
    playable = start
    for _ in range(MOST_ATTEMPTS):
        board = start.copy(stack=False)
        for _ in range(rng.choice(plies)):
            if moves := list(board.legal_moves):
                board.push(rng.choice(moves))
        if not board.is_game_over():
            playable = board
            lead = engine.search(board, Limits(nodes=JUDGING_NODES)).score.white().score()
            if lead is not None and abs(lead) <= LARGEST_LEAD:
                break
    return playable
