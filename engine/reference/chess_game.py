"""Chess as a `Game`: python-chess's rules, the draws, and the order in which to try moves."""

from collections import Counter
from collections.abc import Callable, Hashable

import chess

from ..core.scores import DRAW, FIFTY_MOVES, MATE

Evaluation = Callable[[chess.Board], int]  # centipawns, for the side to move

# Only for deciding which move to try first. A king never loses itself by capturing.
PAWNS_WORTH = {
    None: 0,
    chess.PAWN: 1,
    chess.KNIGHT: 3,
    chess.BISHOP: 3,
    chess.ROOK: 5,
    chess.QUEEN: 9,
    chess.KING: 0,
}


class ChessGame:
    """Plays on its own copy of `board`, which is the root."""

    def __init__(self, board: chess.Board, evaluate: Evaluation, *, ordering: bool = True) -> None:
        # No position from before the last capture or pawn move can come again.
        self.board = board.copy(stack=min(board.halfmove_clock, FIFTY_MOVES))
        self.line: list[chess.Move] = []
        self.expected_line: list[chess.Move] = []  # what a shallower search found best
        self._evaluate = evaluate
        self._ordering = ordering
        self._seen_up_to_root = _count_positions(self.board)
        self._seen_since_root: list[Hashable] = []

    def result(self) -> int | None:
        if not any(self.board.legal_moves):
            # Each ply makes a mate worth one less, so the winner hurries and the loser resists.
            return len(self.line) - MATE if self.board.is_check() else DRAW
        # At the root a move is wanted, even if a draw could be claimed instead.
        return DRAW if self.line and self._is_draw() else None

    def estimate(self) -> int:
        return self._evaluate(self.board)

    def moves(self) -> list[chess.Move]:
        moves = list(self.board.legal_moves)
        if self._ordering:
            moves.sort(key=self._promise, reverse=True)
            ply = len(self.line)
            if ply < len(self.expected_line) and self.line == self.expected_line[:ply]:
                moves.sort(key=lambda move: move != self.expected_line[ply])
        return moves

    def forcing_moves(self) -> list[chess.Move]:
        """The captures and promotions that may win material, the most promising first."""
        pawns = self.board.pieces_mask(chess.PAWN, self.board.turn)
        pushes = self.board.generate_legal_moves(pawns, chess.BB_BACKRANKS & ~self.board.occupied)
        moves = [*self.board.generate_legal_captures(), *pushes]
        return sorted(filter(self._may_win_material, moves), key=self._promise, reverse=True)

    def play(self, move: chess.Move) -> None:
        self.board.push(move)
        self.line.append(move)
        self._seen_since_root.append(_identity(self.board))

    def undo(self) -> None:
        self.board.pop()
        self.line.pop()
        self._seen_since_root.pop()

    def _is_draw(self) -> bool:
        return (
            self.board.halfmove_clock >= FIFTY_MOVES
            or self.board.is_insufficient_material()
            or self._is_repetition()
        )

    def _is_repetition(self) -> bool:
        # The rules ask for three occurrences. Within the search two are enough: if best play
        # has led round in a circle once, it will again.
        position = self._seen_since_root[-1]
        return self._seen_since_root.count(position) >= 2 or self._seen_up_to_root[position] >= 2

    def _promise(self, move: chess.Move) -> tuple[int, int]:
        """Most valuable victim first, by the least valuable attacker. Quiet moves all tie."""
        gain = self._gain(move)
        return (gain, -self._worth_on(move.from_square)) if gain else (0, 0)

    def _may_win_material(self, move: chess.Move) -> bool:
        if self._gain(move) >= self._worth_on(move.from_square):
            return True
        return not self.board.is_attacked_by(not self.board.turn, move.to_square)

    def _gain(self, move: chess.Move) -> int:
        if self.board.is_en_passant(move):
            return PAWNS_WORTH[chess.PAWN]
        # Asking first keeps Chess960 castling, written as king takes own rook, from counting.
        victim = self._worth_on(move.to_square) if self.board.is_capture(move) else 0
        return victim + PAWNS_WORTH[move.promotion]

    def _worth_on(self, square: chess.Square) -> int:
        return PAWNS_WORTH[self.board.piece_type_at(square)]


def _identity(board: chess.Board) -> Hashable:
    """Equal for two positions exactly when the repetition rule calls them the same."""
    return (
        (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings),
        board.occupied_co[chess.WHITE],
        board.turn,
        board.clean_castling_rights(),
        board.ep_square if board.has_legal_en_passant() else None,
    )


def _count_positions(board: chess.Board) -> Counter[Hashable]:
    """How often each position has stood on this board, the present one included."""
    past = board.copy()
    seen = Counter([_identity(past)])
    while past.move_stack:
        past.pop()
        seen[_identity(past)] += 1
    return seen
