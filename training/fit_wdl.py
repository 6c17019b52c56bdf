"""Fit the win model to Keelback's own games: `python -m keelback.training.fit_wdl GAMES.pgn`.

The games must have been played with the numbers that are in `engine/driver/wdl.py` now, because the
scores in their comments are turned back into raw ones with them.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import chess
import numpy as np

from ..common.errors import KeelbackError
from ..common.textfile import TextFile
from ..engine.driver import wdl
from ..formats.comments import comments_of
from ..formats.pgn import parse_game
from ..formats.pgn_games import split_games

NAMES = (
    "MIDPOINT_WITH_NO_MATERIAL",
    "MIDPOINT_WITH_FULL_MATERIAL",
    "SPREAD_WITH_NO_MATERIAL",
    "SPREAD_WITH_FULL_MATERIAL",
)
RESULTS = {"1-0": 1, "1/2-1/2": 0, "0-1": -1}
SCORE = re.compile(r"([-+]\d+\.\d+)/\d")
MAX_PAWNS = 4.0  # beyond this every game is won, and there is nothing to learn
FIRST_STEP, LAST_STEP = 32.0, 0.25


def observations(path: Path) -> Iterator[tuple[float, float, int]]:
    """For each scored move: the raw score, how full the board is, and the mover's result."""
    for text in split_games(TextFile(path)):
        game = parse_game(text)
        board, result = game.board(), RESULTS.get(game.headers["Result"])
        for node in game.mainline():
            found = SCORE.search(" ".join(comments_of(node)))
            if found and result is not None and abs(pawns := float(found[1])) < MAX_PAWNS:
                model = wdl.WinModel(board)
                sign = 1 if board.turn == chess.WHITE else -1
                yield pawns * model.midpoint, model.fullness, sign * result
            board.push(node.move)


def surprise(numbers: np.ndarray, data: np.ndarray) -> float:
    """The mean negative log-likelihood of the results."""
    score, fullness, result = data.T
    midpoint = np.interp(fullness, (0, 1), numbers[:2])
    spread = np.interp(fullness, (0, 1), numbers[2:])
    win, loss = ((1 + np.tanh((s - midpoint) / spread / 2)) / 2 for s in (score, -score))
    chance = np.where(result > 0, win, np.where(result < 0, loss, 1 - win - loss))
    return float(-np.log(chance.clip(1e-9)).mean())


def fit(data: np.ndarray) -> np.ndarray:
    """Move one number at a time while that helps, in ever smaller steps."""
    numbers, step = np.array([getattr(wdl, name) for name in NAMES]), FIRST_STEP
    while step >= LAST_STEP:
        tries = [numbers + sign * step * axis for axis in np.eye(len(NAMES)) for sign in (1, -1)]
        best = min([numbers, *(t for t in tries if t.min() > 0)], key=lambda t: surprise(t, data))
        numbers, step = best, step / 2 if best is numbers else step
    return numbers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, nargs="+")
    try:
        data = np.array([row for path in parser.parse_args().games for row in observations(path)])
    except KeelbackError as error:
        sys.exit(str(error))
    if not len(data):
        sys.exit("no finished game has scores in its comments, as `keelback match` writes them")
    print(f"# from {len(data):,} positions")
    for name, number in zip(NAMES, fit(data), strict=True):
        print(f"{name} = {number:.1f}")


if __name__ == "__main__":
    main()
