"""Random won endings, played against the longest defence that the tablebases know.

    python tools/endings.py TABLES --count 200
    python tools/endings.py TABLES --count 50 --unaided --seconds 0.1

With --unaided the engine has no tablebases, and plays KQvK, KRvK, KBBvK and KBNvK.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

import chess
import chess.syzygy

from keelback import Engine, Limits

BASIC_MATES = ("KQvK", "KRvK", "KBBvK", "KBNvK")
WIN = 2
TRIES = 200  # some material, such as KNNvK, is hardly ever won


def four_man_endings(folder):
    return sorted(path.stem for path in Path(folder).glob("*.rtbw") if len(path.stem) == 5)


def random_won_position(tables, material, rng):
    """A position in which the side to move wins, or None if that is too rare."""
    strong, weak = material.split("v")
    for _ in range(TRIES):
        board = chess.Board(None)
        men = strong + weak.lower()
        for square, symbol in zip(rng.sample(chess.SQUARES, len(men)), men, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        board.turn = rng.choice(chess.COLORS)
        if board.is_valid() and tables.probe_wdl(board) == WIN:
            return board.mirror() if rng.random() < 0.5 else board
    return None


def best_defence(tables, board):
    """Escape if the engine has erred. Otherwise run the fifty-move count up as far as it goes."""

    def resistance(move):
        board.push(move)
        result = -tables.probe_wdl(board)
        count = board.halfmove_clock + abs(tables.probe_dtz(board))
        is_drawn = board.is_repetition(3)
        board.pop()
        return is_drawn, result, count

    return max(list(board.legal_moves), key=resistance)


def is_won(engine, tables, board, limits):
    """Play the game out on `board`. A draw is claimed as soon as the rules allow."""
    winner = board.turn
    engine.new_game()
    while not (board.is_game_over() or board.halfmove_clock >= 100 or board.is_repetition(3)):
        is_ours = board.turn == winner
        board.push(engine.search(board, limits).move if is_ours else best_defence(tables, board))
    return board.is_checkmate() and board.turn != winner


def play_endings(engine, folder, materials, count, limits, seed=1):
    """Yield (material, finished board, won) for `count` games, taking the materials in turn."""
    rng = random.Random(seed)
    with chess.syzygy.open_tablebase(str(folder)) as tables:
        while count:
            for material in rng.sample(materials, len(materials)):
                if count and (board := random_won_position(tables, material, rng)):
                    count -= 1
                    yield material, board, is_won(engine, tables, board, limits)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path, help="a folder of Syzygy tables for 3 and 4 men")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unaided", action="store_true")
    parser.add_argument("--seconds", type=float, help="for each move; otherwise --nodes applies")
    parser.add_argument("--nodes", type=int, default=10_000)
    arguments = parser.parse_args()

    engine = Engine(syzygy_path=None if arguments.unaided else arguments.tables)
    materials = BASIC_MATES if arguments.unaided else four_man_endings(arguments.tables)
    if not materials:
        parser.error(f"there are no four-man tables in {arguments.tables}")
    limits = Limits(time=arguments.seconds) if arguments.seconds else Limits(nodes=arguments.nodes)
    played, wins = Counter(), Counter()
    for material, board, won in play_endings(
        engine, arguments.tables, materials, arguments.count, limits, arguments.seed
    ):
        played[material] += 1
        wins[material] += won
        if not won:
            print(f"not won: {board.root().fen()}", flush=True)
    print(", ".join(f"{name} {wins[name]}/{played[name]}" for name in sorted(played)))
    print(f"won {wins.total()} of {played.total()}")
    return wins != played


if __name__ == "__main__":
    sys.exit(main())
