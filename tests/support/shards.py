"""Shards, read with python-chess as the format's manual says."""

import chess

from keelback.engine.compiled.bridge import decode_move
from keelback.training.games.game import NO_LABEL
from keelback.training.games.shards import read_shard


def games_of(batch):
    """The start, result and entries of each."""
    words = batch.read_words().tolist()
    while words:
        count, result, *words = words
        start = chess.Board()
        if result & 4:
            men, (side, rooks), words = words[:64], words[64:66], words[66:]
            start.set_piece_map(
                {
                    square: chess.Piece(man // 2 + 1, man % 2 == 0)
                    for square, man in enumerate(men)
                    if man < 12
                }
            )
            start.turn, start.castling_rights = not side, rooks & 255 | (rooks >> 8 & 255) << 56
        entries, words = words[: 2 * count], words[2 * count :]
        yield start, result & 3, list(zip(entries[::2], entries[1::2], strict=True))


def labelled_positions(batch):
    for board, _, entries in games_of(batch):
        for number, label in entries:
            move = decode_move(number & 0x7FFF, chess960=False)
            assert board.is_legal(move)
            board.push(move)
            if label != NO_LABEL:
                yield board.copy(stack=False), label
            if number < 0:
                board.pop()


def contents(path):
    return {batch.number: batch.read_words().tobytes() for batch in read_shard(path).batches}
