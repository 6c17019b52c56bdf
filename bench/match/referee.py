"""Deciding when a game is over: by the rules, by adjudication, or by forfeit.

Adjudication ends a game on the same ply as fastchess does.
"""

import functools
from dataclasses import dataclass

import chess
import chess.engine

from ...common.errors import KeelbackError
from ...common.terminal import warn
from ...engine.driver.tablebase import Tablebases
from ...runners.engine_spec import DEFAULT_TIMEOUT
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

    from_move: int  # it must have been played
    moves: int
    centipawns: int


@dataclass(frozen=True)
class ResignRule:
    """Lost by the side that is behind, once both have seen a lead of `centipawns` for `moves`."""

    moves: int
    centipawns: int


@dataclass(frozen=True)
class TablesRule:
    path: str
    most_men: int | None = None


@dataclass(frozen=True)
class Rules:
    margin: float = 0.0  # milliseconds by which a clock may be overstepped
    timeout: float = DEFAULT_TIMEOUT  # seconds, for engines with no clock
    draw: DrawRule | None = None
    resign: ResignRule | None = None
    one_sided: bool = False  # to resign, only the loser's scores count
    max_moves: int | None = None  # by the engines
    syzygy: TablesRule | None = None


class Referee:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._plies = self._level_plies = self._lopsided_plies = 0
        self._losing_moves = dict.fromkeys(chess.COLORS, 0)

    def judge(self, board: chess.Board, score: chess.engine.Score | None) -> Ruling | None:
        """Call it after every move, with the score that the mover gave."""
        self._plies += 1
        centipawns = None if score is None else score.score(mate_score=MATE_CENTIPAWNS)
        return (
            by_the_rules(board)
            or self.by_the_tables(board)
            or self._resignation(board, centipawns)
            or self._agreed_draw(board, centipawns)
            or self._too_long()
        )

    def by_the_tables(self, board: chess.Board) -> Ruling | None:
        rule = self._rules.syzygy
        # Later in the fifty-move count, the tables' result may no longer hold.
        if not rule or board.halfmove_clock or board.occupied.bit_count() > (rule.most_men or 32):
            return None
        if (result := open_tables(rule.path).result(board)) is None:
            return None
        return _adjudicated(board.turn == (result > 0) if result else None, "the tablebases")

    def _resignation(self, board: chess.Board, centipawns: int | None) -> Ruling | None:
        if not (rule := self._rules.resign):
            return None
        mover, lead = not board.turn, centipawns or 0
        is_lopsided = abs(lead) >= rule.centipawns
        self._lopsided_plies = self._lopsided_plies + 1 if is_lopsided else 0
        self._losing_moves[mover] = self._losing_moves[mover] + 1 if is_lopsided and lead < 0 else 0
        if self._rules.one_sided:
            resigns = self._losing_moves[mover] >= rule.moves
        else:
            resigns = lead < 0 and self._lopsided_plies >= 2 * rule.moves
        return _adjudicated(not mover) if resigns else None

    def _agreed_draw(self, board: chess.Board, centipawns: int | None) -> Ruling | None:
        if not (rule := self._rules.draw):
            return None
        is_level = centipawns is not None and abs(centipawns) <= rule.centipawns
        # A capture or a pawn move may change the picture, so the count starts again.
        earlier = self._level_plies if board.halfmove_clock else 0
        self._level_plies = earlier + 1 if is_level else 0
        is_late = board.fullmove_number > rule.from_move
        return _adjudicated(None) if is_late and self._level_plies >= 2 * rule.moves else None

    def _too_long(self) -> Ruling | None:
        most = self._rules.max_moves
        return _adjudicated(None, "the move limit") if most and self._plies >= 2 * most else None


@functools.cache
def open_tables(path: str) -> Tablebases:
    """Once in each worker."""
    if not (tables := Tablebases(path, warn)).most_men:
        raise KeelbackError(f"--syzygy: there are no .rtbw files in {path}")
    return tables


def _adjudicated(winner: chess.Color | None, means: str = "adjudication") -> Ruling:
    outcome = "Draw" if winner is None else f"{_side(winner)} wins"
    return Ruling(winner, f"{outcome} by {means}", "adjudication")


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


def by_resignation(loser: chess.Color) -> Ruling:
    return Ruling(not loser, f"{_side(loser)} resigns")


def by_forfeit(loser: chess.Color, failure: ForfeitError) -> Ruling:
    reason = f"{_side(loser)} forfeits ({failure.cause}): it {failure}"
    return Ruling(not loser, reason, _TERMINATIONS[failure.cause], failure.cause)


def _side(color: chess.Color) -> str:
    return chess.COLOR_NAMES[color].capitalize()
