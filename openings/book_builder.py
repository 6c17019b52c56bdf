"""Making a Polyglot book from games. python-chess reads the format, but does not write it."""

from collections.abc import Container

import chess
import chess.pgn
import chess.polyglot
import numpy as np

ENTRY = np.dtype([("key", ">u8"), ("move", ">u2"), ("weight", ">u2"), ("learn", ">u4")])
TALLY = np.dtype([("key", "u8"), ("move", "u2"), ("games", "u4"), ("half_points", "u4")])
MAX_WEIGHT = 0xFFFF
BATCH_MOVES = 100_000
# A game with no result, such as a line of a repertoire, counts as a draw.
WHITE_HALF_POINTS = {"1-0": 2, "0-1": 0}
DRAW = 1
BAD_MOVE_NAGS = {chess.pgn.NAG_MISTAKE, chess.pgn.NAG_BLUNDER}


class BookBuilder:
    """A move weighs 2 for each win and 1 for each draw. Memory grows with distinct moves only."""

    def __init__(self, heeds_marks: bool = False) -> None:
        self._unwanted_nags = BAD_MOVE_NAGS if heeds_marks else set()
        self._tallies = np.empty(0, TALLY)
        self._batches: list[np.ndarray] = []
        self._recent: list[tuple[int, int, int, int]] = []

    def add(self, game: chess.pgn.Game, colours: Container[chess.Color] = chess.COLORS) -> None:
        """The moves of these colours. The result is the main line's alone."""
        white = WHITE_HALF_POINTS.get(game.headers["Result"], DRAW)
        board = game.board()
        waiting = [(node, 0, node is game.next()) for node in game.variations]
        while waiting:
            node, ply, is_main = waiting.pop()
            while len(board.move_stack) > ply:
                board.pop()
            if node.move and board.turn in colours and not node.nags & self._unwanted_nags:
                half_points = (
                    (white if board.turn == chess.WHITE else 2 - white) if is_main else DRAW
                )
                key = chess.polyglot.zobrist_hash(board)
                self._recent.append((key, encode_move(board, node.move), 1, half_points))
            board.push(node.move)
            waiting += [
                (each, ply + 1, is_main and each is node.next()) for each in node.variations
            ]
        if len(self._recent) >= BATCH_MOVES:
            self._pack()
            # Merging only when the new part has caught up keeps the total work near linear.
            if sum(map(len, self._batches)) >= len(self._tallies):
                self._merge()

    def entries(self, min_games: int = 1) -> np.ndarray:
        """The book as it stands in a file: by key, and heaviest first."""
        self._pack()
        self._merge()
        tallies = self._tallies
        tallies = tallies[(tallies["games"] >= min_games) & (tallies["half_points"] > 0)]
        tallies = tallies[np.lexsort((~tallies["half_points"], tallies["key"]))]
        entries = np.zeros(len(tallies), ENTRY)
        entries["key"], entries["move"] = tallies["key"], tallies["move"]
        # Weights matter only within a position, so each is scaled to 16 bits on its own.
        heaviest = tallies["half_points"][np.searchsorted(tallies["key"], tallies["key"])]
        scale = np.minimum(1, MAX_WEIGHT / heaviest)
        entries["weight"] = np.maximum(1, np.rint(tallies["half_points"] * scale))
        return entries

    def _pack(self) -> None:
        self._batches.append(np.array(self._recent, TALLY))
        self._recent.clear()

    def _merge(self) -> None:
        rows = np.concatenate([self._tallies, *self._batches])
        self._batches.clear()
        rows = rows[np.lexsort((rows["move"], rows["key"]))]
        is_first = np.ones(len(rows), bool)
        is_first[1:] = (rows["key"][1:] != rows["key"][:-1]) | (
            rows["move"][1:] != rows["move"][:-1]
        )
        self._tallies = rows[is_first]
        for count in ("games", "half_points"):
            self._tallies[count] = np.add.reduceat(rows[count], np.flatnonzero(is_first))


def encode_move(board: chess.Board, move: chess.Move) -> int:
    """Polyglot spells castling as the king taking its own rook."""
    target = move.to_square
    if board.is_castling(move) and not board.chess960:
        rook_file = 7 if board.is_kingside_castling(move) else 0
        target = chess.square(rook_file, chess.square_rank(target))
    promotion = move.promotion - chess.PAWN if move.promotion else 0
    return promotion << 12 | move.from_square << 6 | target
