"""A review, for Python programs."""

from contextlib import ExitStack

import chess
import chess.pgn

from ...common.errors import KeelbackError
from ...engine.api import Engine
from ...engine.arguments import refusal
from ...engine.limits import AnyLimits, Limits, limits_of
from ...formats.pgn import parse_game
from ...formats.pgn_games import split_games
from .analyst import HASH_MB, KeelbackAnalyst
from .reviewed import Review
from .reviewer import review_game

SECONDS_A_MOVE = 0.5


def review(
    game: chess.pgn.Game | chess.Board | str,
    limits: AnyLimits | None = None,
    *,
    engine: Engine | None = None,
) -> Review:
    """Judge each move of a game, a board's move stack, or the text of one game in PGN."""
    game = _game_of(game)
    limits = Limits(time=SECONDS_A_MOVE) if limits is None else limits_of(limits, chess.WHITE)
    if (limits.time, limits.depth, limits.nodes) == (None,) * 3:
        raise KeelbackError("a review needs a limit of time, depth or nodes")
    if not isinstance(engine, Engine | None):
        raise refusal("engine", "an Engine", engine)
    with ExitStack() as own:
        engine = engine or own.enter_context(Engine(hash_mb=HASH_MB))
        return review_game(game, KeelbackAnalyst(engine, limits))


def _game_of(game: object) -> chess.pgn.Game:
    if isinstance(game, str):
        if len(texts := list(split_games(game.splitlines()))) != 1:
            raise KeelbackError(f"expected the text of one game, and found {len(texts)}")
        return parse_game(texts[0], null_moves=True)
    if isinstance(game, chess.Board):
        game = chess.pgn.Game.from_board(game)
    if not isinstance(game, chess.pgn.Game):
        raise refusal("game", "a chess.pgn.Game, a chess.Board or PGN text", game)
    try:
        board = game.board()
    except ValueError as error:
        raise KeelbackError(f"cannot set the game up: {error}") from None
    for move in game.mainline_moves():
        if move and not board.is_legal(move):
            raise KeelbackError(f"{move} is not a legal move in {board.fen()}")
        board.push(move)
    return game
