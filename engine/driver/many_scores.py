"""Static scores for many boards, with as little Python for each as can be."""

import itertools
from collections.abc import Iterator
from typing import Any

import chess
import numpy as np

from ...common.errors import KeelbackError
from ..arguments import numbered_board
from ..compiled.searcher import new_table
from ..compiled.threads import SearchThread
from ..core.board.moves import PIECES
from ..core.board.position import NO_SQUARE
from ..core.eval.nnue import Weights
from ..core.scores import MATE
from ..core.search.state import StopFlag
from ..core.search.survey import Bitboards, score_each
from .wdl import PAWNS_WORTH, centipawns_of_many

BATCH = 4096
WORDS = Bitboards.dtype.itemsize // 8


class StaticScorer:
    def __init__(self, weights: Weights) -> None:
        self._thread = SearchThread(new_table(1), weights, StopFlag())

    def centipawns(self, positions: Iterator[Any]) -> np.ndarray:
        parts = [np.zeros(0, np.int32)]
        while batch := list(itertools.islice(positions, BATCH)):
            parts.append(self._score(batch, first=(len(parts) - 1) * BATCH))
        return np.concatenate(parts)

    def _score(self, batch: list[Any], first: int) -> np.ndarray:
        words: list[int] = []
        for b in batch:
            if type(b) is not chess.Board or b.ep_square:
                b = numbered_board(b, first + len(words) // WORDS)
            black, white = b.occupied_co
            passed = b.ep_square if b.ep_square and b.has_legal_en_passant() else NO_SQUARE
            words += b.pawns, b.knights, b.bishops, b.rooks, b.queens, b.kings
            words += white, black, b.turn, passed
        rows, scores = np.array(words, np.uint64), np.zeros(len(batch), np.int32)
        scratch = np.zeros(PIECES, np.int64)
        done = score_each(
            self._thread.state, rows.view(Bitboards.dtype), len(batch), scores, scratch
        )
        if done < len(batch):
            numbered_board(batch[done], first + done)
            raise KeelbackError(f"position {first + done}: its bitboards contradict each other")
        by_type = rows.reshape(-1, WORDS)[:, : len(PAWNS_WORTH)].copy().view(np.uint8)
        counts = np.unpackbits(by_type, axis=1).reshape(len(batch), -1, 64).sum(2, np.uint8)
        materials = counts @ np.array(list(PAWNS_WORTH.values()))
        return np.where(scores == -MATE, scores, centipawns_of_many(scores, materials))
