"""Deciding when a game is over: by the rules, by adjudication, or by forfeit."""

from dataclasses import dataclass

import chess
import chess.engine

from ...runners.running_engine import Cause, ForfeitError

MATE_CENTIPAWNS = 1_000_000
FEWEST_PLIES_TO_REPEAT_TWICE = 8

_TERMINATIONS = {  # the values that the PGN standard has for its Termination tag
    Cause.TIME: "time forfeit",
    Cause.HANG: "abandoned",
    Cause.CRASH: "abandoned",
    Cause.ILLEGAL_MOVE: "rules infraction",
}


@dataclass(frozen=True)
class Ruling:
    winner: chess.Color | None
    reason: str
    termination: str = "normal"
    forfeit: Cause | None = None

    @property
    def result(self) -> str:
        return {chess.WHITE: "1-0", chess.BLACK: "0-1", None: "1/2-1/2"}[self.winner]


@dataclass(frozen=True)
class DrawRule:
    """Drawn once both engines have scored within `centipawns` of zero for `moves` moves."""

    from_move: int
    moves: int
    centipawns: int


@dataclass(frozen=True)
class ResignRule:
    """Lost once both engines have agreed on a lead of `centipawns` for `moves` moves."""

    moves: int
    centipawns: int


class Referee:
    def __init__(self, draw: DrawRule | None = None, resign: ResignRule | None = None) -> None:
        self._draw = draw
        self._resign = resign
        self._level_plies = 0
        self._leading_plies = dict.fromkeys(chess.COLORS, 0)

    def judge(self, board: chess.Board, score: chess.engine.Score | None) -> Ruling | None:
        """Call it after every move, with the score that the mover gave."""
        if verdict := by_the_rules(board):
            return verdict
        centipawns = None if score is None else score.score(mate_score=MATE_CENTIPAWNS)
        return self._resignation(board, centipawns) or self._agreed_draw(board, centipawns)

    def _resignation(self, board: chess.Board, centipawns: int | None) -> Ruling | None:
        if not self._resign:
            return None
        mover = not board.turn
        for color, sign in ((mover, 1), (not mover, -1)):
            leads = centipawns is not None and sign * centipawns >= self._resign.centipawns
            self._leading_plies[color] = self._leading_plies[color] + 1 if leads else 0
            if self._leading_plies[color] >= 2 * self._resign.moves:
                return Ruling(color, f"{_side(color)} wins by adjudication", "adjudication")
        return None

    def _agreed_draw(self, board: chess.Board, centipawns: int | None) -> Ruling | None:
        if not self._draw:
            return None
        is_level = centipawns is not None and abs(centipawns) <= self._draw.centipawns
        # A capture or a pawn move may change the picture, so the count starts again.
        self._level_plies = self._level_plies + 1 if is_level and board.halfmove_clock else 0
        is_late = board.fullmove_number >= self._draw.from_move
        if is_late and self._level_plies >= 2 * self._draw.moves:
            return Ruling(None, "Draw by adjudication", "adjudication")
        return None


def by_the_rules(board: chess.Board) -> Ruling | None:
    """Draws count once they stand on the board.

    python-chess's `claim_draw` also tries every next move, which is slow and ends games early.
    """
    if not any(board.generate_legal_moves()):
        if board.is_check():
            return Ruling(not board.turn, f"{_side(not board.turn)} mates")
        return Ruling(None, "Draw by stalemate")
    if board.is_insufficient_material():
        return Ruling(None, "Draw by insufficient material")
    if board.is_fifty_moves():
        return Ruling(None, "Draw by the fifty-move rule")
    if board.halfmove_clock >= FEWEST_PLIES_TO_REPEAT_TWICE and board.is_repetition():
        return Ruling(None, "Draw by threefold repetition")
    return None


def by_forfeit(loser: chess.Color, failure: ForfeitError) -> Ruling:
    reason = f"{_side(loser)} forfeits ({failure.cause}): it {failure}"
    return Ruling(not loser, reason, _TERMINATIONS[failure.cause], failure.cause)


def _side(color: chess.Color) -> str:
    return chess.COLOR_NAMES[color].capitalize()
